import ast
import re

import jupytext
import pytest

from wordbyword.teaching.exercise import EXERCISES


@pytest.fixture(scope="session")
def lessons(root):
    """For each exercise: its stub's cell, and the names that its lesson has by then."""
    found = {}
    for path in sorted(root.glob("lessons/[0-9]*.py")):
        cells = [cell for cell in jupytext.read(path).cells if cell.cell_type == "code"]
        stubs = [cell.source for cell in cells if "exercise" in cell.metadata.get("tags", [])]
        assert len(stubs) >= 3, path.name
        setup = ast.parse(cells[1].source)
        setup.body = [s for s in setup.body if re.match("import|from|PAD", ast.unparse(s))]
        namespace = {}
        exec(compile(setup, path.name, "exec"), namespace)
        for stub in stubs:
            name = re.search(r'check\("?(\w+)', stub)[1]
            found.setdefault(name, (stub, dict(namespace)))
            namespace[name] = EXERCISES[name].solution
    return found
