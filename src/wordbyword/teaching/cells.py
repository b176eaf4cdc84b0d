"""Make every cell a good neighbour, so that a learner's own loop needs no wrapping."""

from contextlib import ExitStack

import torch
from IPython.core.getipython import get_ipython

from wordbyword.training.devices import computing_on

_running = ExitStack()


def share_cores_in_cells(device: torch.device) -> None:
    shell = get_ipython()
    if shell is not None and device.type == "cpu":
        shell.events.register("pre_run_cell", _enter)  # a second call adds nothing
        shell.events.register("post_run_cell", _leave)


def _enter(_: object) -> None:
    _running.enter_context(computing_on(torch.device("cpu")))


def _leave(_: object) -> None:
    _running.close()
