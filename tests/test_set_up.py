"""Installing on machines unlike this one, as far as it can be tried here."""

import runpy
import subprocess
import sys

import pytest
from packaging.requirements import Requirement


@pytest.fixture
def advice(root):
    return runpy.run_path(str(root / "check_python.py"))["advice"]


def test_a_python_that_cannot_serve_is_told_what_to_do(advice):
    assert advice((3, 14), "Linux", "x86_64", False) == ""
    assert advice((3, 14), "Darwin", "arm64", True) == ""
    for other in (9, 13, 15):
        assert "PYTHON=python3.14" in advice((3, other), "Darwin", "arm64", False)
    assert "rm -rf .venv" in advice((3, 9), "Darwin", "arm64", True)
    assert "conda env create" in advice((3, 12), "Darwin", "x86_64", False)


@pytest.mark.parametrize("page", ["README.md", "README.zh.md", "docs/install.md"])
def test_the_manual_names_the_python_that_set_up_wants(root, page):
    wanted = (root / ".python-version").read_text().strip()
    assert f"Python {wanted}" in (root / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_each_platform_has_one_pin_of_torch(root, platform):
    lines = (root / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line.split("#")[0]) for line in lines if line.startswith("torch")]
    (pin,) = (p for p in pins if p.marker.evaluate({"sys_platform": platform}))
    assert ("2.11.0" in pin.specifier) == (platform == "darwin")


def test_importing_the_course_prints_nothing():
    code = "import wordbyword.teaching, requests"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
