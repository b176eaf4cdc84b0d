"""What resuming needs beside the weights, as named tensors."""

import torch
from torch import Tensor, nn
from torch.amp import GradScaler
from torch.optim import Optimizer

from wordbyword.training.randomness import random_states, set_random_states

Checkpoint = dict[str, Tensor]  # optimizer.WEIGHT.KEY, scaler.KEY and random.DEVICE


def capture(model: nn.Module, optimizer: Optimizer, scaler: GradScaler) -> Checkpoint:
    checkpoint = {
        f"optimizer.{name}.{key}": value
        for name, p in model.named_parameters()
        for key, value in optimizer.state.get(p, {}).items()
    }
    checkpoint |= {f"scaler.{k}": torch.tensor(v) for k, v in scaler.state_dict().items()}
    states = random_states(next(model.parameters()).device)
    return checkpoint | {f"random.{kind}": state for kind, state in states.items()}


def restore(
    checkpoint: Checkpoint, model: nn.Module, optimizer: Optimizer, scaler: GradScaler
) -> None:
    def under(prefix: str) -> Checkpoint:
        return {k.removeprefix(prefix): v for k, v in checkpoint.items() if k.startswith(prefix)}

    names = {p: name for name, p in model.named_parameters()}
    weights = [p for group in optimizer.param_groups for p in group["params"]]
    state = {i: own for i, p in enumerate(weights) if (own := under(f"optimizer.{names[p]}."))}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    if stored := under("scaler."):
        scaler.load_state_dict({key: value.item() for key, value in stored.items()})
    set_random_states(next(model.parameters()).device, under("random."))
