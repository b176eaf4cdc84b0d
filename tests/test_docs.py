"""The manual's examples, run as written."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wordbyword.text.dataset import TextSettings
from wordbyword.training.config import Config


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page, language, printed",
    [
        ("api.md", "python", "kumquats"),
        ("api.md", "sh", "trained_on"),
        ("projects.md", "python", "sentences and seeds"),
        ("projects.md", "sh", "sentences and seeds"),
        ("teaching.md", "python", "mine.tsv"),
        ("teaching.md", "sh", "wrote colab/12_pretrained.ipynb"),
        ("assignments.md", "sh", "wrote source/week1/attention.ipynb"),
    ],
)
def test_examples(page, language, printed, root, pair_file, tmp_path):
    shutil.copy(pair_file, tmp_path / "mine.tsv")
    code = "\n".join(blocks(root / "docs" / page, language))
    command = [sys.executable, "-c", code]
    if language == "sh":
        if os.name == "nt":
            pytest.skip("needs a POSIX shell")
        command = ["bash", "-ec", f"wordbyword init .\n{code}"]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    path |= {"WORDBYWORD_ADDRESS": "https://github.com/school/nlp", "PYTHONIOENCODING": "utf-8"}
    assert printed in subprocess.check_output(command, cwd=tmp_path, env=os.environ | path).decode()


def test_every_setting_is_documented(root):
    manual = (root / "docs/api.md").read_text(encoding="utf-8")
    for name in {*Config.model_fields, *TextSettings.model_fields} - {"preset", "arguments"}:
        assert f"`{name}`" in manual


def test_the_published_figures_are_the_benchmarks_results(root):
    report = runpy.run_path(str(root / "benchmarks/report.py"))
    for page in report["PAGES"]:
        assert "<!-- end -->" in (text := page.read_text(encoding="utf-8"))
        assert report["filled"](page) == text
