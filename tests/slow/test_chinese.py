"""Every lesson of the Chinese edition, under nbval, with its conclusions and glyphs checked."""

import subprocess
import sys
from pathlib import Path

import pytest

from wordbyword.authoring.layout import lay_out

pytestmark = pytest.mark.slow
NAMES = sorted(path.name for path in Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    lay_out(folder := tmp_path_factory.mktemp("zh"), "zh")
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_a_chinese_notebook_runs(course, name):
    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env"]
    assert subprocess.run([*command, f"notebooks/{name}"], cwd=course).returncode == 0
