import http.server
import runpy
import socket
import subprocess
import sys
import threading
from pathlib import Path

import matplotlib
import pytest
import torch
from hypothesis import settings

import wordbyword
from wordbyword.authoring.layout import lay_out
from wordbyword.corpora.corpus import Sentences
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.models import classic
from wordbyword.models.ensemble import Ensemble
from wordbyword.models.gpt import PromptedGPT
from wordbyword.models.transformer import Transformer
from wordbyword.models.tuned_gru import AdditiveAttention, DotAttention, EncoderDecoder

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

MODELS = {
    "classic": lambda: classic.ClassicEncoderDecoder(20, 12, width=16),
    "classic-dot": lambda: classic.ClassicDotAttention(20, 12, width=16),
    "classic-additive": lambda: classic.ClassicAdditiveAttention(20, 12, width=16),
    "encoder-decoder": lambda: EncoderDecoder(20, 12, width=16),
    "one-way": lambda: EncoderDecoder(20, 12, width=16, bidirectional=False),
    "dot": lambda: DotAttention(20, 12, width=16, layers=2, dropout=0.3),
    "additive": lambda: AdditiveAttention(20, 12, width=16, layers=2, dropout=0.3),
    "transformer": lambda: Transformer(20, 12, width=16, layers=2, dropout=0.3),
    "gpt": lambda: PromptedGPT(20, 12, width=16, dropout=0.3),
    "gpt-learned": lambda: PromptedGPT(20, 12, width=16, positions="learned"),
    "ensemble": lambda: Ensemble(DotAttention(20, 12, width=16, dropout=0.3) for _ in range(2)),
}


@pytest.fixture(params=MODELS, scope="module")
def model(request):
    """Each architecture, tiny and untrained: 20 source tokens and 12 target tokens."""
    torch.manual_seed(0)
    return MODELS[request.param]().eval()


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def answers(root):
    return runpy.run_path(str(root / "tests/inputs/answers.py"))


@pytest.fixture(scope="session")
def data():
    return wordbyword.prepare(phrasebook(2000))


@pytest.fixture(scope="session")
def english(data):
    return Sentences("english", [data.source.tokens(pair.source) for pair in data.pairs.train])


@pytest.fixture(scope="session")
def tiny():
    """Settings for a run that takes a moment."""
    small = {"width": 16, "steps": 12, "batch_tokens": 200, "validations": 4}
    return {"preset": "quick", "device": "cpu", **small}


@pytest.fixture(scope="session")
def pair_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "pairs.tsv"
    rows = (f"{pair.source}\t{pair.target}\n" for pair in phrasebook(2000).pairs)
    path.write_text("".join(rows), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def run(tmp_path_factory, pair_file):
    """A saved run that has learned something."""
    out = tmp_path_factory.mktemp("runs") / "run"
    data = wordbyword.prepare(wordbyword.load_pairs(pair_file))
    wordbyword.train(
        data, preset="quick", width=64, steps=150, batch_tokens=600, out=out, device="cpu"
    )
    return out


@pytest.fixture(scope="session")
def translator(run):
    return wordbyword.load(run, "cpu")


@pytest.fixture(scope="session")
def chinese(tmp_path_factory):
    """A course in the Chinese edition."""
    lay_out(folder := tmp_path_factory.mktemp("zh"), "zh")
    return folder


@pytest.fixture(scope="session")
def nbval():
    """Run one of a course's notebooks as `make test` does, and give the exit status."""
    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env"]
    return lambda course, name: subprocess.call([*command, f"notebooks/{name}"], cwd=course)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, with real corpora allowed and their addresses refusing connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for corpus in ("tatoeba", "brown"):
            url = f"http://127.0.0.1:{closed.getsockname()[1]}/{corpus}"
            monkeypatch.setattr(f"wordbyword.corpora.{corpus}.URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("WORDBYWORD_DATA", str(tmp_path / "cache"))
        monkeypatch.delenv("WORDBYWORD_CORPUS")
        monkeypatch.delenv("WORDBYWORD_MIRROR", raising=False)
        monkeypatch.setattr("wordbyword.corpora.download.PAUSES", (0, 0, 0))
        yield tmp_path / "cache"


@pytest.fixture
def serve():
    """Start a loopback server that gives one answer, and return its address.

    It first fails in the ways listed: with a status, or with None for silence.
    """
    servers, ended = [], threading.Event()

    def start(body, status=200, claimed=None, first=()):
        failures = list(first)

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                start.asked.append(self.path)
                if (code := failures.pop(0) if failures else status) is None:
                    return ended.wait()
                self.send_response(code)
                self.send_header("Content-Length", str(claimed or len(body)))
                self.end_headers()
                self.wfile.write(body)

        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/file"

    start.asked = []
    yield start
    ended.set()
    for server in servers:
        server.shutdown()
        server.server_close()
