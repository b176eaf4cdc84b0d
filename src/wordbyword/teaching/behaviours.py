"""What a translation model must do. Each check builds one as kind(source_size, target_size)."""

from typing import Any

import torch
from torch.nn import functional as F

from wordbyword.errors import WordByWordError
from wordbyword.teaching.attempt import misplaced
from wordbyword.teaching.edition import say
from wordbyword.teaching.probing import (
    assert_every_weight_learns,
    assert_logits,
    assert_memorises,
    assert_shape,
    built,
    close,
    size_of,
    tensors_of,
)
from wordbyword.text.batches import pad, shift
from wordbyword.training.dry_run import check_translation_model
from wordbyword.training.loss import cross_entropy
from wordbyword.translation.search import select

SIZES = 16, 32
SOURCE = pad([[5, 6, 7, 8], [9], [10, 11]])
TARGET_OUT = pad([[20, 21, 22], [20, 23, 24, 25, 26], [27]])
TARGET_IN = shift(TARGET_OUT)


def has_the_right_shapes(kind: Any) -> None:
    """encode, decode, project and forward give the right shapes"""
    for sizes in (SIZES, (41, 29)):
        model = built(kind, *sizes)
        try:
            check_translation_model(model, *sizes)
        except WordByWordError as error:
            if error.__cause__ and "index out of range in self" not in str(error):
                raise error.__cause__ from None  # which leads to the learner's own line
            raise AssertionError(say(str(error)).rstrip(".?") + ".") from None
        logits = model(SOURCE, TARGET_IN)
        assert_logits(logits, (*TARGET_IN.shape, sizes[1]))
        assert close(logits, model(SOURCE, TARGET_IN)), (
            "In eval mode it gives two answers for one input. Is a layer made outside __init__, "
            "or dropout applied whatever the mode?"
        )
        assert close(logits, model.project(model.decode(TARGET_IN, model.encode(SOURCE))[0])), (
            "forward should be encode, then decode, then project, and nothing else."
        )
    reason = misplaced(lambda there: model.to(there)(SOURCE.to(there), TARGET_IN.to(there)))
    assert not reason, reason


def takes_a_width(kind: Any) -> None:
    """its size follows `width`"""
    narrow, wide = (built(kind, *SIZES, width=width) for width in (8, 24))
    for model in (narrow, wide):
        assert_logits(model(SOURCE, TARGET_IN), (*TARGET_IN.shape, SIZES[1]))
    assert size_of(narrow) < size_of(wide), "The argument `width` is ignored."


def reads_the_source(kind: Any) -> None:
    """every source token matters, and so does their order"""
    model = built(kind, *SIZES)
    logits = model(SOURCE, TARGET_IN)[0]
    for place in range(SOURCE.shape[1]):
        other = SOURCE.index_fill(1, torch.tensor(place), 12)
        assert not close(logits, model(other[:1], TARGET_IN[:1])[0]), (
            f"Changing the source's token at position {place} changes nothing, so it does not "
            "reach the decoder."
        )
    assert not close(logits, model(SOURCE[:1, [0, 1, 3, 2, 4]], TARGET_IN[:1])[0]), (
        "Swapping two source words changes nothing: it cannot tell who bit whom."
    )


def keeps_sentences_apart(kind: Any) -> None:
    """the other sentences of a batch change nothing"""
    model = built(kind, *SIZES)
    together = model(SOURCE, TARGET_IN)
    for row in range(len(SOURCE)):
        assert close(together[row], model(SOURCE[[row]], TARGET_IN[[row]])[0]), (
            "A sentence's logits depend on the others in its batch. Look for a layer without "
            "batch_first=True, a reshape that should be a transpose, or a wrong axis."
        )


def ignores_padding(kind: Any) -> None:
    """padding changes nothing"""
    model = built(kind, *SIZES)
    bare = model(SOURCE[1:2, :2], TARGET_IN[1:2])
    assert close(bare, model(F.pad(SOURCE[1:2], (0, 3)), TARGET_IN[1:2])), (
        "Padding the source changes the logits. Take each sentence's state after its own last "
        "token, and give padding no attention."
    )


def never_looks_ahead(kind: Any) -> None:
    """it reads the target so far, and nothing later"""
    model = built(kind, *SIZES)
    before = model(SOURCE, TARGET_IN)[1]
    after = model(SOURCE, TARGET_IN.index_fill(1, torch.tensor(2), 9))[1]
    assert close(before[:2], after[:2]), (
        "A later target token changes an earlier prediction, so in training it can copy the answer."
    )
    assert not close(before[2], after[2]), "It ignores the token that it has just been given."
    assert not close(before[4], after[4]), "It does not remember earlier tokens of the target."


def decodes_step_by_step(kind: Any) -> None:
    """a token at a time gives the logits of the whole sentence"""
    model, rows = built(kind, *SIZES), torch.tensor([1, 2, 1, 0])
    whole, state, steps = model(SOURCE, TARGET_IN), model.encode(SOURCE), []
    for tokens in TARGET_IN.split([1, 1, 3, 1], dim=1):
        features, state, _ = model.decode(tokens, state)
        steps.append(model.project(features))
    assert close(torch.cat(steps, dim=1), whole), (
        "Decoding would differ from training. decode must carry on from the state that it is "
        "given, and return the new state, not the old. New tokens go after the earlier ones."
    )
    state = select(model.encode(SOURCE), rows)
    model.encode(SOURCE[[0, 0, 0, 0]])
    assert close(model.project(model.decode(TARGET_IN[rows], state)[0]), whole[rows]), (
        "Something about a sentence is kept on self. Put it in the state, which a search reorders."
    )


def every_weight_learns(kind: Any) -> None:
    """the gradient reaches every weight"""
    model = built(kind, *SIZES)
    assert_every_weight_learns(model, model(SOURCE, TARGET_IN))


def learns_a_tiny_batch(kind: Any) -> None:
    """it starts from an even guess, and can learn three pairs by heart"""
    model = built(kind, *SIZES)
    first = cross_entropy(model(SOURCE, TARGET_IN), TARGET_OUT)
    assert first < 8, (
        f"Its first loss is {first:.1f}, where log V is 3.5: its weights start too large."
    )
    assert_memorises(model, lambda: model(SOURCE, TARGET_IN), TARGET_OUT)


def attends(kind: Any) -> None:
    """its attention weights sum to 1 over the source, and are 0 on padding"""
    model = built(kind, *SIZES)
    for rows in ([0, 1, 2], [2]):
        weights = model.decode(TARGET_IN[rows], model.encode(SOURCE[rows]))[2]
        shape = len(rows), TARGET_IN.shape[1], SOURCE.shape[1]
        assert_shape(weights, shape, "The attention weights, which decode returns third,")
        assert weights.min() >= 0 and close(weights.sum(-1), torch.ones(shape[:2])), (
            "The weights do not sum to 1 over the source. Which axis does softmax run along? If "
            "there are several heads, take their mean."
        )
        assert weights[-1, :, 3:].max() < 1e-6, "Padding gets weight: mask it before the softmax."
    assert weights[0, 0, :3].std() > 1e-6, "Every source token gets the same weight."
    assert (weights[0, 0] - weights[0, 1]).abs().max() > 1e-7, (
        "Every step looks at the same place: the query should be the decoder's state."
    )
    state = select(model.encode(SOURCE), torch.tensor([0]))  # new tensors, each with its own record
    features, _, weights = model.decode(TARGET_IN[1:2], state)
    other = model.decode(TARGET_IN[1:2].index_fill(1, torch.tensor(1), 9), state)[2]
    assert not torch.equal(weights[0, 3], other[0, 3]), (
        "Where it looks does not depend on what it has written. Its states should be the queries."
    )
    memory = [part for part in tensors_of(state) if part.ndim > 2 and part.requires_grad]
    if memory:
        slopes = torch.autograd.grad(model.project(features).sum(), memory, allow_unused=True)
        assert any(slope is not None for slope in slopes), (
            "The attention is computed, and never used. Put the context into the features."
        )


TRANSLATES = (
    has_the_right_shapes,
    keeps_sentences_apart,
    reads_the_source,
    ignores_padding,
    never_looks_ahead,
    decodes_step_by_step,
    every_weight_learns,
    learns_a_tiny_batch,
)
