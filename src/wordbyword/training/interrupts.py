"""Stop between steps, never in the middle of one."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# `train` gives back the model so far when it is stopped. A lesson's kernel sets this, because
# there the next cell would go on to judge that model.
always_raise = False


class Stopped(KeyboardInterrupt):
    """Training was interrupted, and has stopped cleanly after a whole step."""

    def _render_traceback_(self) -> list[str]:  # what Jupyter shows
        return [str(self)]


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C, or Jupyter's stop button, into a flag. A second one is not held."""
    asked = threading.Event()
    main = threading.current_thread() is threading.main_thread()  # signals come to no other
    if not main or signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        yield asked
        return

    def note(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, previous)
