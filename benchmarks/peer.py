"""Run eole and CTranslate2, from their own environment, on our split and with our tokens."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from measure import run

from wordbyword.translation.scoring import Evaluation

PACKAGES = ["eole==0.6.4", "ctranslate2==4.9.6", "aiohttp", "torch==2.14.1"]  # eole allows no newer
# Its fastest arrangement on a few cores is a worker on each. We try three batch sizes.
_DECODING = """
import ctranslate2, json, sys, timeit
model = ctranslate2.Translator(
    "ct2", compute_type="float32", inter_threads=int(sys.argv[1]), intra_threads=1
)
tokens = [line.split() for line in open("input.en", encoding="utf-8")]
def rate(beam, batch):
    work = lambda: model.translate_batch(tokens, beam_size=beam, max_batch_size=batch)
    return len(tokens) / min(timeit.repeat(work, number=1, repeat=3))
print(json.dumps([max(rate(beam, batch) for batch in (32, 64, 128)) for beam in (1, 5)]))
"""


class Peer:
    def __init__(self, folder, data):
        self.folder, self.data, self.bin = folder / "eole-work", data, folder / "eole" / "bin"
        if not (self.bin / "eole").exists():
            subprocess.run([sys.executable, "-m", "venv", folder / "eole"], check=True)
            subprocess.run([self.bin / "pip", "install", "-q", *PACKAGES], check=True)
        self.folder.mkdir(exist_ok=True)
        self._write("train.en", data.source, [pair.source for pair in data.pairs.train])
        self._write("train.zh", data.target, [pair.target for pair in data.pairs.train])

    def train(self, steps, precision, env=None):
        """Its rate falls to zero at the last step, so each length is a run of its own."""
        config = yaml.safe_load(Path(__file__).with_name("eole.yaml").read_text())
        config["training"] |= {"train_steps": steps, "save_checkpoint_steps": steps}
        config["training"]["compute_dtype"] = {"bfloat16": "bf16", "float32": "fp32"}[precision]
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        (self.folder / "run").mkdir()
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config | {"report_every": steps}))
        self._run("eole", "build_vocab -config config.yaml -n_sample -1")
        done = self._run("eole", "train -config config.yaml", env)
        return {
            "parameters": int(re.search(r"number of parameters: (\d+)", done.output)[1]),
            "steps": steps,
            "seconds": done.seconds,
            "loop_seconds": float(re.findall(r"(\d+) sec;", done.output)[-1]),
            "peak_mb": done.peak_mb,
            "bleu_1": self.bleu(1),
            "bleu_5": self.bleu(5),
        }

    def bleu(self, beam):
        sources, references, *_ = zip(*self.data.pairs.test)
        self._write("input.en", self.data.source, sources)
        self._run(
            "eole",
            f"predict -model_path run/m -src input.en -output output.zh -beam_size {beam} "
            "-compute_dtype fp32 -batch_size 256 -batch_type sents",
        )
        lines = (self.folder / "output.zh").read_text(encoding="utf-8").splitlines()
        target = self.data.target
        hypotheses = [target.decode(target.vocabulary.encode(line.split())) for line in lines]
        return Evaluation("tatoeba", "zh", list(sources), hypotheses, list(references)).bleu

    def sentences_a_second(self, cores):
        """CTranslate2 on the last model trained and the test set: greedy, and with beam 5."""
        self._run("ct2-eole-converter", "--model_path run/m --output_dir ct2 --force")
        done = run([self.bin / "python", "-c", _DECODING, cores], cwd=self.folder)
        return json.loads(re.search(r"(?m)^\[.*]$", done.output)[0])

    def _run(self, program, arguments, env=None):
        return run([self.bin / program, *arguments.split()], cwd=self.folder, env=env)

    def _write(self, name, codec, sentences):
        lines = (" ".join(codec.tokens(sentence)) + "\n" for sentence in sentences)
        (self.folder / name).write_text("".join(lines), encoding="utf-8")
