"""Beam search and BLEU in plain Python, to be read. The tests hold them equal to the fast ones."""

import math
from collections.abc import Callable, Sequence

import torch

from wordbyword.special_tokens import EOS, SOS, SPECIALS
from wordbyword.text.batches import pad
from wordbyword.translation.translator import Translator

Path = tuple[str, ...]
NextTokens = Callable[[Path], dict[str, float]]  # the tokens so far → each next token's probability
Tree = dict[Path, tuple[float, bool]]  # each beginning's probability, and whether it was kept
END = SPECIALS[EOS]


def plain_beam_search(
    next_tokens: NextTokens, width: int, limit: int = 60
) -> tuple[list[Path], Tree]:
    beams: dict[Path, float] = {(): 1.0}
    finished: list[Path] = []
    tree: Tree = {}
    for _ in range(limit):
        grown = {
            (*path, token): probability * p
            for path, probability in beams.items()
            for token, p in next_tokens(path).items()
        }
        kept = sorted(grown, key=lambda path: -grown[path])[: width - len(finished)]
        tree |= {path: (grown[path], path in kept) for path in grown}
        finished += [path for path in kept if path[-1] == END]
        beams = {path: grown[path] for path in kept if path[-1] != END}
    return sorted(finished, key=lambda path: -tree[path][0]), tree


def next_tokens_of(translator: Translator, sentence: str, most: int) -> NextTokens:
    """A trained model as `plain_beam_search` wants it: its `most` likeliest next tokens."""
    model, vocabulary, device = translator.model, translator.target.vocabulary, translator.device
    source = pad([translator.source.encode(sentence)], device)

    @torch.inference_mode()
    def next_tokens(path: Path) -> dict[str, float]:
        so_far = torch.tensor([[SOS, *vocabulary.encode(path)]], device=device)
        features, _, _ = model.decode(so_far, model.encode(source))
        best = model.project(features)[0, -1].softmax(-1)[EOS:].topk(most)
        return dict(zip(vocabulary.decode((best.indices + EOS).tolist()), best.values.tolist()))

    return next_tokens


def bleu(
    hypotheses: Sequence[list[str]],
    references: Sequence[list[str]],
    clipped_matches: Callable[[list[str], list[str], int], int],
) -> float:
    """Corpus BLEU of token lists, one reference each, with no smoothing."""
    log_precisions = []
    for n in (1, 2, 3, 4):
        matches = total = 0
        for hypothesis, reference in zip(hypotheses, references, strict=True):
            matches += clipped_matches(hypothesis, reference, n)
            total += max(len(hypothesis) - n + 1, 0)  # how many n-grams it has
        if matches == 0:
            return 0.0
        log_precisions.append(math.log(matches / total))
    length, wanted = sum(map(len, hypotheses)), sum(map(len, references))
    brevity = min(1.0, math.exp(1 - wanted / length))
    return 100 * brevity * math.exp(sum(log_precisions) / 4)
