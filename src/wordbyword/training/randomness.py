"""Random numbers that a seed decides, and that leave the caller's own undisturbed."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def random_states(device: torch.device) -> dict[str, Tensor]:
    """Of the CPU's generator and, if the device is another, of that one's."""
    states = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        states[device.type] = torch.get_device_module(device.type).get_rng_state(device)
    return states


def set_random_states(device: torch.device, states: dict[str, Tensor]) -> None:
    """A run that moves to another kind of device has no state for it, and keeps the seed's."""
    torch.set_rng_state(states["cpu"])
    if device.type != "cpu" and device.type in states:
        torch.get_device_module(device.type).set_rng_state(states[device.type], device)


@contextmanager
def seeded(seed: int, device: torch.device | str = "cpu") -> Iterator[None]:
    device = torch.device(device)
    callers = random_states(device)
    fresh = {kind: torch.Generator(kind).manual_seed(seed).get_state() for kind in callers}
    set_random_states(device, fresh)
    try:
        yield
    finally:
        set_random_states(device, callers)
