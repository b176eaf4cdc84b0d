"""Run a learner's code, which may print, crash, or never end, and say what went wrong."""

import ctypes
import io
import re
import site
import sys
import sysconfig
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from wordbyword.teaching.edition import say
from wordbyword.training.randomness import seeded

_LIBRARIES = (str(Path(__file__).parents[1]), sysconfig.get_path("stdlib"), *site.getsitepackages())


class TooSlow(BaseException):
    """Not an Exception, so that the learner's own `except` lets it through."""


def attempt(work: Callable[[], Any], seconds: float, quiet: bool = True) -> Any:
    """What `work` returns, or the exception that it raises. Its random numbers are always alike."""
    done = threading.Event()
    watched = threading.get_ident(), sys._getframe(), seconds, done
    timer = threading.Thread(target=_stop_if_late, args=watched, daemon=True)
    printed = io.StringIO()
    try:
        with warnings.catch_warnings(), redirect_stdout(printed), seeded(0):
            warnings.simplefilter("ignore")
            timer.start()
            try:
                return work()
            finally:
                done.set()
    except (Exception, SystemExit, TooSlow) as error:
        return error
    finally:
        if not quiet:
            sys.stdout.write(printed.getvalue()[:2000])


def _stop_if_late(thread: int, start: FrameType, seconds: float, done: threading.Event) -> None:
    """But never within an import, which may be slow the first time and would be left broken."""
    while not done.wait(seconds):
        stack = (frame for frame, _ in traceback.walk_stack(sys._current_frames()[thread]))
        inside = takewhile(lambda frame: frame is not start, stack)
        if not any("importlib" in f.f_code.co_filename for f in inside) and not done.is_set():
            # A signal would serve only in the main thread, and not on Windows.
            interrupt = ctypes.c_ulong(thread), ctypes.py_object(TooSlow)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(*interrupt)
            return


def unwritten(outcome: Any) -> str | None:
    """The name of the function that was left as a stub, if that is what stopped the work."""
    if not isinstance(outcome, NotImplementedError) or str(outcome):
        return None
    frames = traceback.extract_tb(outcome.__traceback__)
    return frames[-1].name if frames else None


def gpu_present() -> bool:
    return torch.cuda.is_available()


def misplaced(work: Callable[[torch.device], Any]) -> str:
    """Where the real run will be on a GPU: advice, if the work mixes tensors from two devices.

    The meta device stands in. It holds no numbers, so any other error means nothing.
    """
    error = attempt(lambda: work(torch.device("meta")), 10) if gpu_present() else None
    if not (isinstance(error, RuntimeError) and re.search("device.*(cpu|meta)", str(error))):
        return ""
    advice = "The real run is on a GPU: move batches there, and make tensors with device=x.device."
    return f"{explained(error)} {say(advice)}"


def explained(error: BaseException) -> str:
    return say(_explained(error))


def _explained(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.line and not frame.filename.startswith(_LIBRARIES)]
    where = say(f" at `{own[-1].line}`") if own else ""
    if isinstance(error, TooSlow):
        return f"Your code was stopped{where}: it never ends, or is too slow for the real run."
    if name := unwritten(error):
        return f"It needs `{name}`, which you have not written yet."
    if "Can't call numpy()" in str(error):  # PyTorch's own advice would cut the gradient
        return f"Your code gave a tensor to NumPy{where}. Use PyTorch's functions: torch.tanh, say."
    if "inplace operation" in str(error):
        return "Your code overwrites a tensor that autograd needs. Write x = x + y, and not x += y."
    return f"Your code raised {type(error).__name__}{where}: {str(error)[:300].rstrip('.')}."
