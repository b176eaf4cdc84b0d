"""Lesson 05: the loop that trains a translator, and the loop that translates with it."""

from collections.abc import Callable
from typing import Any
from unittest.mock import Mock

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordbyword.models.classic import ClassicEncoderDecoder
from wordbyword.models.interface import Seq2Seq
from wordbyword.special_tokens import EOS, SOS, UNK
from wordbyword.teaching import probing
from wordbyword.teaching.attempt import misplaced
from wordbyword.teaching.edition import say
from wordbyword.teaching.exercise import Exercise
from wordbyword.text.batches import Batch, collate
from wordbyword.training.loss import cross_entropy


def train_translator(
    model: nn.Module, loader: Any, loss_function: Callable[..., Tensor], epochs: int, rate: float
) -> list[float]:
    device = next(model.parameters()).device
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    steps = epochs * len(loader)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
    model.train()
    losses = []
    for _ in range(epochs):
        for batch in loader:
            batch = batch.to(device)
            optimizer.zero_grad()
            loss = loss_function(model(batch.source, batch.target_in), batch.target_out)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            scheduler.step()
            losses.append(loss.item())
    return losses


def tiny_batches() -> list[Batch]:
    pairs = [([4, 5], [6, 7, 8]), ([6], [9]), ([7, 8, 9], [4, 4]), ([5], [5, 6, 7, 4]), ([9], [8])]
    return [collate(pairs[:2]), collate(pairs[2:4]), collate(pairs[4:])]


def assert_moves_batches(train: Callable[[nn.Module], Any]) -> None:
    reason = misplaced(lambda device: train(ClassicEncoderDecoder(10, 10, 8).to(device)))
    assert not reason, reason


def _run(answer: Any, epochs: int, rate: float, scale: float = 30) -> Any:
    """The loss is scaled up, so that there is something to clip."""
    model, batches = ClassicEncoderDecoder(10, 10, 8).eval(), tiny_batches()

    loss = Mock(side_effect=lambda logits, targets: scale * cross_entropy(logits, targets))
    found = probing.watched(
        lambda: answer(model, batches, loss, epochs, rate),
        model,
        batches,
        lambda twin, batch: scale * cross_entropy(twin(*batch[:2]), batch.target_out),
    )
    assert loss.called, "Get the loss from `loss_function`, the argument."
    return found


def steps_once_a_batch(answer: Any) -> None:
    """it takes one Adam step for each batch of each epoch, on that batch's gradient alone"""
    for epochs in (2, 3):
        _, steps = _run(answer, epochs, 0.01)
        probing.assert_sound(steps, 3, epochs)
    assert isinstance(steps[0].optimizer, torch.optim.Adam | torch.optim.AdamW), "Use Adam."
    assert_moves_batches(lambda model: answer(model, tiny_batches(), cross_entropy, 1, 0.01))


def clips_the_gradient(answer: Any) -> None:
    """it clips the gradient to a length of 1"""
    large, small = (_run(answer, 1, 0.01, scale)[1] for scale in (30, 0.1))
    for step in large + small:
        assert abs(step.norm - min(1, step.batch_norm)) < 1e-3, (
            f"It stepped with a gradient of length {step.norm:.2f}. Between backward and step, "
            "call nn.utils.clip_grad_norm_(model.parameters(), 1.0)."
        )


def lowers_the_rate(answer: Any) -> None:
    """the learning rate falls in a line from `rate` towards 0"""
    for epochs, rate in [(4, 0.01), (5, 0.003)]:
        rates = [step.rate for step in _run(answer, epochs, rate)[1]]
        assert rates[-1] < rates[0], "The rate never falls: call scheduler.step() after each step."
        assert rates[0] > 0.8 * rate, (
            f"From rate={rate}, the first step is at {rates[0]:.2g}. Give the rate to Adam. The "
            "scheduler's function gives only a factor, which starts at 1."
        )
        for step, found in enumerate(rates):
            wanted = rate * (1 - step / len(rates))
            assert abs(found - wanted) < 1.01 * rate / len(rates), (
                f"From rate={rate}, step {step} of {len(rates)} should be at about {wanted:.2g}, "
                f"and it is at {found:.2g}. Count the steps of all the epochs, and step the "
                "scheduler after each batch."
            )


def reports_its_losses(answer: Any) -> None:
    """it returns each step's loss, as a plain number"""
    probing.assert_reports(*_run(answer, 2, 0.01))


Exercise(
    train_translator,
    hint="Before the loops, make the optimiser and the scheduler. Inside them go batch.to(device), "
    "zero_grad, the loss, backward, clipping, optimizer.step and scheduler.step.",
    behaviours=[steps_once_a_batch, clips_the_gradient, lowers_the_rate, reports_its_losses],
)


def greedy_decode(model: Any, source: Tensor, limit: int) -> list[int]:
    model.eval()
    written, last = [], SOS
    with torch.no_grad():
        state = model.encode(source)
        for _ in range(limit):
            features, state, _ = model.decode(torch.tensor([[last]], device=source.device), state)
            last = model.project(features)[0, -1].argmax().item()
            if last == EOS:
                break
            written.append(last)
    return written


class Echo(Seq2Seq):
    """Writes out its source, for as long as it is fed what it wrote. After a slip it writes UNK."""

    def __init__(self, size: int = 50) -> None:
        super().__init__()
        self.scores = nn.Parameter(0.5 * torch.eye(size))  # so unsure that sampling would stray
        self.ran_in_training = False

    def encode(self, source: Tensor) -> Any:
        return F.pad(source, (1, 0), value=SOS), source[:, :0]

    def decode(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any, None]:
        self.ran_in_training |= self.training
        script, so_far = state[0], torch.cat([state[1], tokens], dim=1)
        padded = F.pad(script, (0, so_far.shape[1]), value=UNK)
        on_track = (so_far == padded[:, : so_far.shape[1]]).cumprod(1).bool()
        following = padded[:, 1 : so_far.shape[1] + 1].where(on_track, UNK)
        return -self.scores[following[:, -tokens.shape[1] :]], (script, so_far), None

    def project(self, features: Tensor) -> Tensor:
        return -features


def follows_the_model(answer: Any) -> None:
    """it starts from SOS, takes the likeliest token, and feeds it back with the new state"""
    for wanted in ([7, 5, 7, 9], [44], []):
        got = answer(Echo(), torch.tensor([[*wanted, EOS]]), 8)
        assert isinstance(got, list) and all(isinstance(token, int) for token in got), (
            "Return a list of plain ids: use .item() on each."
        )
        told = say(
            f"Our test model wants to write {wanted} and stop, and your function gave {got}."
        )
        assert SOS not in got[:1] and EOS not in got[len(wanted) :][:1], (
            f"{told} Stop at EOS, and leave SOS and EOS out of the result."
        )
        assert got[:1] == wanted[:1], f"{told} Start from SOS, and take the argmax of the logits."
        assert got == wanted, f"{told} Give decode the token just chosen, and the latest state."


def stops_at_the_limit(answer: Any) -> None:
    """it writes at most `limit` tokens"""
    for limit in (3, 35):
        got = answer(Echo(), torch.tensor([[*range(4, 44), EOS]]), limit)
        assert len(got) == limit, f"With a limit of {limit}, and more to say, it wrote {len(got)}."


def turns_dropout_off(answer: Any) -> None:
    """it puts the model in eval mode"""
    answer(model := Echo(), torch.tensor([[5, EOS]]), 8)
    assert not model.ran_in_training, "Call model.eval() first, or any dropout would be on."


Exercise(
    greedy_decode,
    hint="It is your `greedy`, with scores[last] replaced by decode and project. decode wants "
    "torch.tensor([[last]], device=source.device), and gives the state for the next step.",
    behaviours=[follows_the_model, stops_at_the_limit, turns_dropout_off],
)
