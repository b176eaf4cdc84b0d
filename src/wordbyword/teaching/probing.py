"""Questions to put to any model or training loop, whatever its author has named its parts."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim.optimizer import register_optimizer_step_pre_hook

from wordbyword.training.loss import cross_entropy

LossOf = Callable[[nn.Module, Any], Tensor]  # a model's loss on one batch


def close(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and torch.allclose(a, b, rtol=1e-4, atol=1e-4)


def built(kind: Any, *arguments: Any, **options: Any) -> Any:
    """A new model of the learner's class, with dropout off."""
    assert isinstance(kind, type) and issubclass(kind, nn.Module), (
        "It must be a class that inherits from nn.Module."
    )
    model = kind(*arguments, **options).eval()
    assert size_of(model), "It has no weights: make its layers in __init__, as attributes of self."
    for name, _ in model.named_children():
        assert not hasattr(kind, name), f"`{name}` is both a layer and a method. Rename the layer."
    return model


def twins(kind: Any, ours: type[nn.Module], *arguments: Any, **options: Any) -> tuple[Any, Any]:
    """The learner's model and ours with the same random weights, where the names are laid down."""
    theirs, reference = built(kind, *arguments, **options), ours(*arguments, **options).eval()
    found, wanted = (
        dict(model.named_parameters(remove_duplicate=False)) for model in (theirs, reference)
    )
    for name, weight in wanted.items():
        assert name in found, f"It has no weight named {name}. Keep to the lesson's names."
        assert_shape(found[name], tuple(weight.shape), f"The weight {name}")
        weight.data += torch.randn_like(weight) / 4  # so that no two LayerNorms are alike
    extra = sorted(set(found) - set(wanted))
    assert not extra, f"It has weights that the design has not: {', '.join(extra)}."
    theirs.load_state_dict(reference.state_dict())
    return theirs, reference


def tensors_of(state: Any) -> list[Tensor]:
    """Those that hold real numbers, however they are nested."""
    if isinstance(state, dict | tuple | list):
        parts = state.values() if isinstance(state, dict) else state
        return [tensor for part in parts for tensor in tensors_of(part)]
    return [state] if isinstance(state, Tensor) and state.is_floating_point() else []


def size_of(model: nn.Module) -> int:
    return sum(weight.numel() for weight in model.parameters())


def assert_shape(value: Any, shape: tuple[int, ...], what: str) -> None:
    assert isinstance(value, Tensor), f"{what} should be a tensor, not {type(value).__name__}."
    assert value.shape == shape, f"{what} should have shape {shape}, not {tuple(value.shape)}."
    assert value.dtype == torch.float32, f"{what} should be float32, not {value.dtype}."
    assert value.isfinite().all(), (
        f"{what} should hold no inf or nan. A softmax gives nan if all that it "
        "runs over is masked, so check its axis, and which way round the mask is."
    )


def assert_logits(logits: Any, shape: tuple[int, ...]) -> None:
    assert_shape(logits, shape, "The logits")
    assert logits.min() < 0 or not close(logits.sum(-1), torch.ones(shape[:-1])), (
        "These are probabilities. Return the logits: the loss applies softmax itself."
    )


def assert_every_weight_learns(model: nn.Module, output: Tensor) -> None:
    assert output.requires_grad, "No gradient comes back from its output: is something detached?"
    assert set(_leaves(output.grad_fn, set())) <= set(model.parameters()), (
        "It uses weights that model.parameters() does not list, so no optimiser would move them. "
        "Make each layer in __init__, as an attribute of self or in an nn.ModuleList."
    )
    output.backward(torch.randn_like(output))
    for name, weight in model.named_parameters():
        # A bias that is added to every score before a softmax rightly has a gradient of 0.
        reached = weight.grad is not None and (weight.ndim == 1 or bool(weight.grad.any()))
        assert reached or not weight.requires_grad, (
            f"No gradient reaches {name}: that layer is never used, or its result is dropped."
        )


def assert_memorises(model: nn.Module, logits: Callable[[], Tensor], targets: Tensor) -> None:
    optimizer = torch.optim.Adam(model.train().parameters(), 0.003)
    for _ in range(300):
        optimizer.zero_grad()
        loss = cross_entropy(logits(), targets)
        if loss < 0.1:
            return
        loss.backward()
        optimizer.step()
    raise AssertionError(
        f"After 300 steps on one tiny batch its loss is still {loss.item():.2f}. A model that "
        "cannot learn that by heart will learn nothing larger. Is anything squashing the logits, "
        "or is the decoder's own state left out of the features?"
    )


@torch.no_grad()
def give_like_weights(width: int, *models: nn.Module) -> bool:
    """Fill every matrix from one symmetric tile, so that models of one design compute alike.

    Names, order and transposition then make no difference. False if a matrix cannot be tiled.
    """
    tile = torch.randn(width, width) / width**0.5
    for weight in (weight for model in models for weight in model.parameters()):
        if weight.ndim == 1:
            weight.fill_(bool((weight == 1).all()))  # a LayerNorm's scale, or else a bias
        elif weight.ndim > 2 or weight.shape[0] % width or weight.shape[1] % width:
            return False
        else:
            weight.copy_((tile + tile.T).repeat(*(side // width for side in weight.shape)))
    return True


class Step(NamedTuple):
    """What was so when a loop called `optimizer.step()`."""

    optimizer: torch.optim.Optimizer
    rate: float
    training: bool
    norm: float  # of the gradient
    batch: int  # the one whose own gradient points most nearly the same way
    agreement: float  # the cosine between the two
    batch_norm: float  # of that batch's own gradient
    loss: float  # on that batch


def watched(
    loop: Callable[[], Any], model: nn.Module, batches: Sequence[Any], loss_of: LossOf
) -> tuple[Any, list[Step]]:
    """Run a training loop, and give its result and its steps."""
    steps: list[Step] = []

    def look(optimizer: torch.optim.Optimizer, *_: Any) -> None:
        gradient, twin = _gradient(model), copy.deepcopy(model)
        candidates = []
        for i, batch in enumerate(batches):
            twin.zero_grad()
            with torch.enable_grad():
                (loss := loss_of(twin, batch)).backward()
            own = _gradient(twin)
            cosine = F.cosine_similarity(gradient, own, dim=0)
            candidates.append((i, cosine.item(), own.norm().item(), loss.item()))
        found = max(candidates, key=lambda candidate: candidate[1])
        rate = optimizer.param_groups[0]["lr"]
        steps.append(Step(optimizer, rate, model.training, gradient.norm().item(), *found))

    with register_optimizer_step_pre_hook(look):
        return loop(), steps


def assert_sound(steps: list[Step], batches: int, epochs: int) -> None:
    """One step for each batch in each epoch, on that batch's gradient alone."""
    assert steps, "It never calls optimizer.step(), so the weights never move."
    assert len(steps) == batches * epochs, (
        f"With {batches} batches and {epochs} epochs it should take {batches * epochs} steps, "
        f"and it took {len(steps)}."
    )
    assert steps[0].norm, (
        "There is no gradient when it steps. The order is zero_grad, backward, and then step."
    )
    assert steps[0].agreement > 0.999, (
        "Its first gradient is not that of the batch's loss. The loss wants raw logits, with no "
        "softmax, and the tokens that are to be predicted, leaving out any padding."
    )
    assert all(step.agreement > 0.999 for step in steps), (
        "Gradients pile up from one batch to the next: call optimizer.zero_grad() at every step."
    )
    assert sorted(step.batch for step in steps) == sorted([*range(batches)] * epochs), (
        "Each batch should be used once in each epoch."
    )
    assert all(step.rate >= 0 for step in steps), (
        "The learning rate goes below 0. The schedule must cover the steps of all the epochs."
    )
    assert all(step.training for step in steps), "Call model.train() before training."
    assert len({step.optimizer for step in steps}) == 1, (
        "It makes a new optimiser as it goes, which forgets Adam's averages. Make only one."
    )


def assert_reports(losses: Any, steps: list[Step]) -> None:
    assert isinstance(losses, list) and len(losses) == len(steps), (
        "Return a list, with one loss for each step."
    )
    assert all(isinstance(loss, float) for loss in losses), (
        "Keep loss.item(), a plain number. A tensor would hold on to its whole record."
    )
    assert close(torch.tensor(losses), torch.tensor([step.loss for step in steps])), (
        "The numbers in the list are not the batches' mean losses."
    )


def _gradient(model: nn.Module) -> Tensor:
    parts = (torch.zeros_like(w) if w.grad is None else w.grad for w in model.parameters())
    return torch.cat([part.flatten() for part in parts])


def _leaves(node: Any, seen: set[Any]) -> Iterator[Tensor]:
    """The weights that autograd's record leads back to."""
    if node is not None and node not in seen:
        seen.add(node)
        if hasattr(node, "variable"):
            yield node.variable
        for earlier, _ in node.next_functions:
            yield from _leaves(earlier, seen)
