"""Run eole, from its own environment, on our split and with our tokens."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from measure import run

from wordbyword.translation.scoring import Evaluation

PACKAGES = ["torch==2.13.0", "eole==0.6.4", "aiohttp"]
_COSINE = {"decay_method": "cosine", "dropout": [0.0], "warmup_steps": 100, "train_steps": 1000}
_BF16 = _COSINE | {"compute_dtype": "bf16"}
# Changes to the reference configuration: (training, model). `run.py peer-tuning` tries them all.
TRIALS = {
    "cosine, rate 0.004": (_COSINE | {"learning_rate": 0.004}, {}),
    "cosine, rate 0.004, bf16": (_BF16 | {"learning_rate": 0.004}, {}),
    "cosine, rate 0.008": (_COSINE | {"learning_rate": 0.008, "warmup_steps": 150}, {}),
    "1 layer of 192": (
        _COSINE | {"learning_rate": 0.004},
        {"hidden_size": 192, "transformer_ff": 384, "layers": 1},
    ),
    "width 256, rate 0.002, bf16": (
        _BF16 | {"learning_rate": 0.002, "train_steps": 1100},
        {"hidden_size": 256, "transformer_ff": 512},
    ),
    "rate 0.003, bf16, 1,500 steps": (
        _BF16 | {"learning_rate": 0.003, "warmup_steps": 150, "train_steps": 1500},
        {},
    ),
    "tuned": (_BF16 | {"learning_rate": 0.003, "warmup_steps": 150, "train_steps": 1100}, {}),
}


class Peer:
    def __init__(self, folder, data):
        self.folder, self.data = folder / "eole-work", data
        self.eole = folder / "eole" / "bin" / "eole"
        if not self.eole.exists():
            subprocess.run([sys.executable, "-m", "venv", folder / "eole"], check=True)
            subprocess.run([self.eole.with_name("pip"), "install", "-q", *PACKAGES], check=True)
        self.folder.mkdir(exist_ok=True)
        self._write("train.en", data.source, [pair.source for pair in data.pairs.train])
        self._write("train.zh", data.target, [pair.target for pair in data.pairs.train])

    def train(self, training=None, model=None):
        """Seconds for the whole command, and within its training loop by its own log."""
        config = yaml.safe_load(Path(__file__).with_name("eole-reference.yaml").read_text())
        config["training"] |= training or {}
        config["model"] |= model or {}
        config["model"]["embeddings"]["word_vec_size"] = config["model"]["hidden_size"]
        steps = config["training"]["train_steps"]
        config["training"]["save_checkpoint_steps"] = config["report_every"] = steps
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        (self.folder / "run").mkdir()
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))
        self._eole("build_vocab -config config.yaml -n_sample -1")
        done = self._eole("train -config config.yaml")
        loop = float(re.findall(r"(\d+) sec;", done.output)[-1])
        return {
            "steps": steps,
            "seconds": done.seconds,
            "loop_seconds": loop,
            "peak_mb": done.peak_mb,
        }

    def translate(self, pairs, beam=1, batch=256):
        """An Evaluation, and the seconds that eole says it spent predicting."""
        self._write("input.en", self.data.source, [pair.source for pair in pairs])
        done = self._eole(
            f"predict -model_path run/m -src input.en -output output.zh -beam_size {beam} "
            f"-compute_dtype fp32 -batch_size {batch} -batch_type sents -report_time"
        )
        lines = (self.folder / "output.zh").read_text(encoding="utf-8").splitlines()
        target = self.data.target
        hypotheses = [target.decode(target.vocabulary.encode(line.split())) for line in lines]
        sources, references = [p.source for p in pairs], [p.target for p in pairs]
        seconds = sum(
            map(float, re.findall(r"(?:Step 0 time|including all) \(s\): ([\d.]+)", done.output))
        )
        return Evaluation("tatoeba", "zh", sources, hypotheses, references), seconds

    def _eole(self, arguments):
        return run([self.eole, *arguments.split()], cwd=self.folder)

    def _write(self, name, codec, sentences):
        lines = (" ".join(codec.tokens(sentence)) + "\n" for sentence in sentences)
        (self.folder / name).write_text("".join(lines), encoding="utf-8")
