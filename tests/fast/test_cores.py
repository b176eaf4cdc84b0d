import sys
import threading

import pytest
import torch

from wordbyword.fast import cores


@pytest.mark.skipif(sys.platform != "linux", reason="it is GNU OpenMP that spins")
def test_idle_threads_are_held_while_our_share_is_low_and_then_let_go(monkeypatch):
    held, idle = threading.Event(), cores._idle
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(cores, "_idle", lambda *arguments: (held.set(), idle(*arguments)))
    with cores.sharing_cores(torch.device("cpu")):
        assert held.wait(60)  # waiting, we use none of the processor
        (*_, watcher) = (t for t in threading.enumerate() if t.name == "wordbyword-cores")
    watcher.join(60)
    assert not watcher.is_alive()
