"""From a model's next-token scores to whole sentences: greedy and beam search, batched."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from wordbyword.fast import is_accelerated
from wordbyword.fast.top_k import top_k
from wordbyword.models.interface import Seq2Seq, State
from wordbyword.special_tokens import EOS, PAD, SOS


class Hypothesis(NamedTuple):
    ids: list[int]  # with no SOS or EOS
    log_probability: float
    score: float  # what candidates are ranked by: see `length_normalised`


def length_normalised(log_probability: float, length: int, length_penalty: float) -> float:
    """Every token lowers a log-probability, so unaided search favours short output."""
    return float(log_probability / length**length_penalty)


def length_limits(source: Tensor) -> Tensor:
    """The most tokens that each translation may have. It is there only to end endless loops."""
    return 6 * (source != PAD).sum(1) + 10


def select(state: State, rows: Tensor) -> State:
    """Keep, copy or reorder the sentences of a state."""
    if isinstance(state, dict):
        return {name: select(part, rows) for name, part in state.items()}
    if isinstance(state, tuple | list):
        rebuild = getattr(state, "_make", type(state))  # a named tuple stays one
        return rebuild([select(part, rows) for part in state])
    return state.index_select(0, rows) if isinstance(state, Tensor) else state


def next_logits(model: Seq2Seq, last: Tensor, state: State) -> tuple[Tensor, State]:
    """Feed one token to each sentence (B,) and score every token that could follow (B, V)."""
    features, state, _ = model.decode(last[:, None], state)
    return model.project(features)[:, 0], state


def best_tokens(model: Seq2Seq, scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k best scores of each row, and their tokens. PAD, UNK and SOS are never written."""
    scores[:, :EOS] = -torch.inf  # those three come first
    k = min(k, scores.shape[1])
    return top_k(scores, k) if is_accelerated(model) else scores.topk(k)


@torch.inference_mode()
def greedy_search(model: Seq2Seq, source: Tensor) -> list[list[int]]:
    """Always take the likeliest next token. Finished sentences leave the batch."""
    state, limits = model.encode(source), length_limits(source)
    outputs: list[list[int]] = [[] for _ in range(len(source))]
    alive = torch.arange(len(source), device=source.device)
    last = torch.full_like(alive, SOS)
    for length in range(int(limits.max())):
        logits, state = next_logits(model, last, state)
        last = best_tokens(model, logits, 1)[1][:, 0]
        going = ((last != EOS) & (length < limits[alive])).nonzero()[:, 0]
        if len(going) == 0:
            break
        if len(going) < len(alive):
            alive, last, state = alive[going], last[going], select(state, going)
        for sentence, token in zip(alive.tolist(), last.tolist()):
            outputs[sentence].append(token)
    return outputs


def best_extensions(totals: Tensor, log_probabilities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Extend K beams (B, K) by every token (B, K, V) and keep the best K.

    Gives their totals, the beam that each grew from, and its new token, all (B, K), best first.
    """
    width, size = log_probabilities.shape[1:]
    totals, places = (totals[..., None] + log_probabilities).flatten(1).topk(width)
    return totals, places // size, places % size


@torch.inference_mode()
def beam_search(
    model: Seq2Seq,
    source: Tensor,
    width: int,
    length_penalty: float = 1.0,
    limits: Tensor | None = None,
    extend: Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]] = best_extensions,
) -> list[list[Hypothesis]]:
    """Follow the `width` likeliest beginnings of each sentence. Gives as many endings, best first.

    A beam that ends is set aside and keeps its place, so the beam narrows until none is left.
    """
    limits = length_limits(source) if limits is None else limits
    finished: list[list[Hypothesis]] = [[] for _ in range(len(source))]
    alive = torch.arange(len(source), device=source.device)  # sentences still being searched
    places = torch.arange(width, device=source.device)
    room = torch.full_like(alive, width)  # (B,) beams that have not ended
    totals = torch.where(places == 0, 0.0, -torch.inf).repeat(len(source), 1)  # (B, K)
    tokens = torch.full((len(source), 1), SOS, device=source.device)  # a row per live beam
    state = model.encode(source)
    while len(alive):
        live, length = totals.isfinite(), tokens.shape[1]
        logits, state = next_logits(model, tokens[:, -1], state)
        scores = torch.log_softmax(logits, dim=-1, out=logits)
        must_end = (length > limits[alive, None]).expand_as(live)[live].nonzero()[:, 0]
        scores[must_end, EOS + 1 :] = -torch.inf
        # No beam can pass on more than K extensions, so only its K best tokens matter.
        scores, candidates = best_tokens(model, scores, width)
        rows = (live.flatten().cumsum(0) - 1).view_as(live)  # each live beam's row
        totals, parents, choices = extend(totals, scores[rows])
        totals = totals.masked_fill(places >= room[:, None], -torch.inf)
        rows = rows.gather(1, parents)
        new = candidates[rows, choices]

        ended = (new == EOS) & totals.isfinite()
        endings = alive[ended.nonzero()[:, 0]], tokens[rows[ended], 1:], totals[ended]
        for sentence, ids, total in zip(*(part.tolist() for part in endings)):
            score = length_normalised(total, length, length_penalty)
            finished[sentence].append(Hypothesis(ids, total, score))

        totals, room = totals.masked_fill(ended, -torch.inf), room - ended.sum(1)
        live = totals.isfinite()
        tokens = torch.cat([tokens[rows[live]], new[live][:, None]], dim=1)
        state, going = select(state, rows[live]), live.any(1)
        alive, totals, room = alive[going], totals[going], room[going]
    return [sorted(found, key=lambda hypothesis: -hypothesis.score) for found in finished]
