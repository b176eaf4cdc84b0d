"""Independent jobs side by side. Small models gain more from a process than from a thread.

loky starts each worker afresh, without forking or running the user's script again, so this works
alike in a notebook and in a script.
"""

import io
import pickle
import signal
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import cloudpickle
import loky
import torch

from wordbyword.errors import WordByWordError
from wordbyword.terminal import progress_bar

MOST_WORKERS = 8  # each holds its own PyTorch, and its own copy of the data


def side_by_side[Result](
    jobs: Iterable[Callable[[], Result]], progress: bool = True
) -> list[Result]:
    """Call each function in another process, and give their results in order."""
    return Background(jobs).results(progress)


class Background[Result]:
    """Jobs that start now, and run while you do something else. They work on copies."""

    def __init__(self, jobs: Iterable[Callable[[], Result]]) -> None:
        self._parcels = [_Parcel(job) for job in jobs]
        self._done: dict[int, Result] = {}
        self._running: dict[int, Future[Any]] = {}
        self._start()

    def results(self, progress: bool = True) -> list[Result]:
        """Wait for them. An error or an interrupt ends the rest; asking again starts those anew."""
        if not self._running:
            self._start()
        try:
            with progress_bar(total=len(self._running), unit="job", disable=not progress) as bar:
                count = 0
                while count < len(self._running):  # in short waits, which Windows can interrupt
                    finished = wait(self._running.values(), 0.2, FIRST_EXCEPTION).done
                    for future in finished:
                        future.result()  # raises its error, if it had one
                    if len(finished) > count:
                        bar.update(len(finished) - count)
                        count = len(finished)
        except loky.BrokenProcessPool as error:
            raise WordByWordError("a job's process died, perhaps for want of memory") from error
        finally:
            self._collect()
        return [self._done[i] for i in range(len(self._parcels))]

    def _start(self) -> None:
        if not (waiting := [i for i in range(len(self._parcels)) if i not in self._done]):
            return
        # Three jobs on two cores end sooner all at once than with one left over to run alone.
        cores = torch.get_num_threads()
        workers = min(-(-len(waiting) // max(len(waiting) // cores, 1)), MOST_WORKERS)
        threads = str(max(cores // workers, 1))
        self._pool = loky.ProcessPoolExecutor(
            workers,
            timeout=10,  # seconds after which an idle worker ends
            initializer=signal.signal,  # an interrupt may be meant for another cell
            initargs=(signal.SIGINT, signal.SIG_IGN),
            env={"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads},
        )
        self._running = {i: self._pool.submit(_work, self._parcels[i].content) for i in waiting}

    def _collect(self) -> None:
        running, self._running = self._running, {}
        good = {i: f.result() for i, f in running.items() if f.done() and not f.exception()}
        if running:
            cut_short = len(good) < len(running)
            self._pool.shutdown(wait=cut_short, kill_workers=cut_short)
        for i, (result, printed, warned) in good.items():
            self._done[i] = self._parcels[i].opened(result)
            sys.stdout.write(printed)
            sys.stderr.write(warned)


class _Parcel(cloudpickle.Pickler):  # type: ignore[misc]
    """A job, pickled. A notebook's classes go with it, and come back as numbers.

    If they came back whole, their methods would be replaced by copies that see old globals.
    """

    def __init__(self, job: Callable[[], Any]) -> None:
        if not callable(job):
            raise WordByWordError(
                f"a job must be a function, and this is of type {type(job).__name__}: "
                "write partial(train, data), which calls nothing yet"
            )
        super().__init__(file := io.BytesIO())
        self.classes: list[type] = []
        try:
            self.dump(job)
        except (TypeError, pickle.PicklingError) as error:
            raise WordByWordError(f"a job cannot be sent to another process: {error}") from error
        self.dump(self.classes.copy())
        self.content = file.getvalue()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type) and thing not in self.classes:
            self.classes.append(thing)
        return super().reducer_override(thing)

    def opened(self, result: bytes) -> Any:
        unpickler = _Unpickler(io.BytesIO(result))
        unpickler.classes = self.classes
        return unpickler.load()


class _Unpickler(pickle.Unpickler):
    classes: list[type]

    def persistent_load(self, number: int) -> type:
        return self.classes[number]


def _work(content: bytes) -> tuple[bytes, str, str]:
    parcel = pickle.Unpickler(io.BytesIO(content))
    job, numbers = parcel.load(), {id(kind): n for n, kind in enumerate(parcel.load())}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> int | None:
            return numbers.get(id(thing))

    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as warned:
        result = job()
    Pickler(file := io.BytesIO()).dump(result)
    return file.getvalue(), printed.getvalue(), warned.getvalue()
