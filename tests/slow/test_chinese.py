"""Every lesson of the Chinese edition, under nbval, with its conclusions and glyphs checked."""

from pathlib import Path

import pytest

from wordbyword.authoring.pairs import lessons_in

pytestmark = pytest.mark.slow
NAMES = [f"{name}.ipynb" for name in lessons_in(Path(__file__).parents[2])]


@pytest.mark.parametrize("name", NAMES)
def test_a_chinese_notebook_runs(chinese, nbval, name):
    assert nbval(chinese, name) == 0
