import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest
import torch

import wordbyword
from wordbyword import Background, WordByWordError, side_by_side
from wordbyword.cli import main
from wordbyword.training.own_class import import_class

SCRIPT = """
import logging, os
from functools import partial
from wordbyword import side_by_side

print("started")
factor = 1

class Mine:
    def value(self):
        return factor

def job(n):
    print("job", n)
    logging.getLogger("wordbyword").warning("careful")
    return Mine(), os.getpid()

(mine, pid), _ = side_by_side([partial(job, n) for n in range(2)], progress=False)
factor = 2
print(type(mine) is Mine, mine.value(), pid != os.getpid())
"""


def test_a_script_needs_no_guard_and_gets_its_own_classes_and_its_output_back(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["started", "job 0", "job 1", "True 2 True"]
    assert done.stderr == "careful\ncareful\n"


def test_seeds_side_by_side_are_the_runs_that_each_would_be_alone(tmp_path, pair_file, root):
    own = f"{root}/tests/inputs/own_models.py:Recurrent"
    train = ["train", "--data", str(pair_file), "--preset", "quick", "--set", "steps=5"]
    train += ["--model", own]
    assert main([*train, "--seed", "3", "4", "--out", str(tmp_path / "both")]) == 0
    assert main([*train, "--seed", "4", "--out", str(tmp_path / "alone")]) == 0
    kind = import_class(own)
    names = "both/seed-3", "both/seed-4", "alone"
    three, four, alone = (wordbyword.load(tmp_path / name, model=kind) for name in names)
    assert (three.config.seed, four.config) == (3, alone.config)
    torch.testing.assert_close(four.model.state_dict(), alone.model.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_an_interrupt_ends_the_jobs_and_asking_again_starts_only_the_unfinished(tmp_path):
    def job(name):
        os.kill(os.getpid(), signal.SIGINT)  # Jupyter's stop button reaches the workers too
        first = not (tmp_path / name).exists()
        with (tmp_path / name).open("a") as file:
            file.write(f"{os.getpid()}\n")
        time.sleep(600 * (first and name == "slow"))
        return name

    def interrupt():
        while not ((tmp_path / "slow").exists() and (tmp_path / "quick").exists()):
            time.sleep(0.05)
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGINT)

    jobs = Background([partial(job, "quick"), partial(job, "slow")])
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        jobs.results(progress=False)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "slow").read_text()), 0)
    assert jobs.results(progress=False) == jobs.results(progress=False) == ["quick", "slow"]
    assert [len((tmp_path / name).read_text().split()) for name in ("quick", "slow")] == [1, 2]


@pytest.mark.parametrize(
    "job, error, message",
    [
        (partial(int, "x"), ValueError, "invalid literal"),
        (partial(os._exit, 1), WordByWordError, "process died"),
        (3, WordByWordError, "must be a function, and this is of type int"),
        (partial(print, threading.Lock()), WordByWordError, "cannot be sent"),
    ],
)
def test_a_failure_is_named_without_waiting_for_the_other_jobs(job, error, message):
    with pytest.raises(error, match=message):
        side_by_side([job, partial(time.sleep, 600)], progress=False)


def test_no_jobs_give_no_results():
    assert side_by_side([]) == []
