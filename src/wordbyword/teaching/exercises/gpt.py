"""Lesson 11."""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from wordbyword.fast.cache import cached_block
from wordbyword.models.gpt import GPT, Block, rotate
from wordbyword.models.transformer import causal_mask
from wordbyword.teaching.attempt import misplaced
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.inputs import one_of, some, tensor
from wordbyword.teaching.probing import assert_logits, assert_shape, built, close, twins
from wordbyword.translation.sampling import keep_top_k, keep_top_p

_TOKENS = torch.tensor([[2, 5, 6, 7, 8], [2, 9, 9, 4, 5]])


def is_a_block(kind: Any) -> None:
    """it has GPT-2's weights by name, and with the same weights computes what ours does"""
    for width, heads, rotary in [(8, 2, False), (16, 4, True)]:
        inputs = torch.randn(2, 3, width), torch.arange(3), causal_mask(3)
        got, wanted = (b(*inputs) for b in twins(kind, Block, width, heads, 0.0, rotary))
        assert isinstance(got, tuple) and len(got) == 2, "Return x, and the attention weights."
        assert close(got[1], wanted[1]), (
            "Make the attention with `heads` and `rotary`, and give it norm1(x), places and mask."
        )
        assert close(got[0], wanted[0]), (
            'Each part should be x = x + dropout(part(norm(x))), and the bend is nn.GELU("tanh").'
        )


def drops_each_part(kind: Any) -> None:
    """dropout acts on the result of each part"""
    x, block = torch.randn(2, 3, 8), built(kind, 8, 2, 1.0, False).train()
    assert close(block(x, torch.arange(3), causal_mask(3))[0], x), (
        "Apply dropout, at the given rate, to the result of both parts, and not to x itself."
    )


Exercise(
    Block,
    hint="It is your EncoderLayer of lesson 09, with other names. The attention is called as "
    "self.attention(normed, places, mask).",
    behaviours=[is_a_block, drops_each_part],
)


def never_looks_ahead(kind: Any) -> None:
    """it gives logits after each token, from that token and the earlier ones alone"""
    model = built(kind, 12, 8)
    result = model(_TOKENS)
    assert isinstance(result, tuple) and len(result) == 2, "Return the logits, and the state."
    assert_logits(result[0], (2, 5, 12))
    assert close(model(_TOKENS[:, :3])[0], result[0][:, :3]), (
        "A later token changes an earlier prediction. Give every block the causal mask."
    )
    reason = misplaced(lambda there: model.to(there)(_TOKENS.to(there)))
    assert not reason, reason


def carries_on(kind: Any) -> None:
    """given its state, it carries on from where it stopped"""
    model, state, parts = built(kind, 12, 8), None, []
    for tokens in _TOKENS.split([2, 1, 2], dim=1):
        logits, state = model(tokens, state)
        assert_shape(logits, (*tokens.shape, 12), "The logits, for the new tokens alone,")
        parts.append(logits)
    assert close(torch.cat(parts, dim=1), model(_TOKENS)[0]), (
        "Read in parts, it gives other logits. The state is all the tokens so far, the new last."
    )


def is_a_gpt(kind: Any) -> None:
    """given the same weights, it computes what ours does, with either kind of positions"""
    for positions in ("learned", "rotary"):
        theirs, ours = twins(kind, GPT, 12, 8, layers=3, heads=2, positions=positions, longest=9)
        assert close(theirs(_TOKENS)[0], ours(_TOKENS)[0]), (
            "Embed, add the positions, run every block in turn, and end with norm and output. The "
            "places count from 0."
        )
    spread = built(kind, 50, 64).embedding.weight.std()
    assert 0.05 < spread < 0.075, "Start the embedding with small numbers, as the stub does."


Exercise(
    GPT,
    hint="This is the decode method of your Transformer, with no memory. With places = "
    "torch.arange(length), the causal mask is places <= places[:, None].",
    behaviours=[never_looks_ahead, carries_on, is_a_gpt],
)


def _logits(random: Generator, n: int) -> Tensor:
    return torch.from_numpy(random.permutation(n + 2) * 0.7 - 1).float()  # no two are equal


Exercise(
    keep_top_k,
    lambda random, n: (_logits(random, n), some(random, n + 3)),
    "Sort to find the k largest, and fill all the others with -torch.inf. k may be more than V.",
    {
        "a logit of 0 still has a good chance: use -torch.inf": (
            lambda z, k: keep_top_k(z, k).nan_to_num(neginf=0)
        ),
        "you kept the k smallest": lambda z, k: z.masked_fill(
            keep_top_k(-z, k).isinf(), -torch.inf
        ),
    },
)


def _without_the_last(logits: Tensor, p: float) -> Tensor:
    probabilities, order = logits.softmax(0).sort(descending=True)
    return logits.index_fill(0, order[probabilities.cumsum(0) > p], -torch.inf)


Exercise(
    keep_top_p,
    lambda random, n: (_logits(random, n), one_of(random, 0.3, 0.6, 0.9)),
    "A token is needed if those likelier than it have not yet reached p. Take its own probability "
    "off the running total.",
    {
        "the token that takes the total past p is dropped, so if the likeliest alone is over p, "
        "nothing at all is left": _without_the_last,
    },
    bug_hunt=True,
)

Exercise(
    rotate,
    lambda random, n: (
        tensor(random, *[2] * (n > 4), n, 2 * some(random, 3, 1 + (n > 2))),
        torch.arange(n) + 3 * (n > 3),
    ),
    "With half = d // 2, the pairs are x[..., :half] and x[..., half:]. The angles are "
    "places[..., None] times the speeds.",
    {"it turns the other way: the minus sign goes in the first half": lambda x, p: rotate(x, -p)},
    gradients=True,
)


def reads_once(answer: Any) -> None:
    """with no past, it gives what the block gives, and the keys and values"""
    block, x, places = Block(8, 2, 0, True), torch.randn(2, 4, 8), torch.arange(4)
    block.norm1.weight.data += 1
    result = answer(block, x, places, causal_mask(4), None)
    assert isinstance(result, tuple) and len(result) == 3, "Return x, (keys, values), and weights."
    assert all(map(close, result[::2], block(x, places, causal_mask(4)))), (
        "It differs from the block's own forward. Look at the two LayerNorms and the two sums."
    )
    assert len(result[1]) == 2 and all(
        map(close, result[1], block.attention.parts(block.norm1(x), places)[1:])
    ), "The second thing to return is the pair (keys, values)."


def uses_the_past(answer: Any) -> None:
    """a few positions at a time, it gives what the block gives for the whole sequence"""
    block, x, past = Block(8, 2, 0, True), torch.randn(2, 5, 8), None
    for new in torch.arange(5).split([2, 1, 2]):
        mask = causal_mask(5)[new, : new[-1] + 1]
        got, past, _ = answer(block, x[:, new], new, mask, past)
        assert past[0].shape[2] == new[-1] + 1, "Return all the keys and values, and not the new."
        assert close(got, block(x, torch.arange(5), causal_mask(5))[0][:, new]), (
            "Join the old keys and the new, in that order, along the positions. Values likewise."
        )


Exercise(
    cached_block,
    hint="Copy Block.forward, and replace the call of the attention by its two halves, parts and "
    "attend. Between them, torch.cat the past on, with dim=2.",
    behaviours=[reads_once, uses_the_past],
)
