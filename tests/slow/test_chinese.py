"""Every lesson of the Chinese edition, under nbval, with its conclusions and glyphs checked."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
NAMES = sorted(path.name for path in Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))


@pytest.mark.parametrize("name", NAMES)
def test_a_chinese_notebook_runs(chinese, nbval, name):
    assert nbval(chinese, name) == 0
