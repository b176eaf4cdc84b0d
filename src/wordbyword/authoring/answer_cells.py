"""The Python in an assignment: each stub with its solution put in, and their set-up."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterable

from wordbyword.authoring.cells import statements
from wordbyword.teaching.edition import say


def with_solution(stub: str, solution: str, name: str, edition: str) -> str:
    """nbgrader swaps each marked region for `raise NotImplementedError()` in the students' copy."""
    wanted, bodies, lines = _functions(stub, name), _functions(solution, name), stub.split("\n")
    if not wanted:  # there is no stub, and the whole answer is to be written
        return f"{stub}\n{_region(solution.rstrip(), '')}"
    for key, function in reversed(wanted.items()):
        body = _body(bodies[key], solution) if key in bodies else "..."
        helpers = definitions_of(_names(body), solution, leaving={name})
        last = function.body[-1]
        region = _region(f"{helpers}\n{body}".strip(), " " * last.col_offset)
        if ast.unparse(last).startswith("raise NotImplementedError"):
            lines[last.lineno - 1] = region
        elif key == name:  # a bug hunt
            first = function.body[ast.get_docstring(function) is not None]
            advice = say("Delete the line above, and mend the code below.", edition)
            lines.insert(first.lineno - 1, f"{region}\n    # {advice}")
    return "\n".join(lines)


def definitions_of(names: Collection[str], source: str, leaving: Collection[str] = ()) -> str:
    """The statements of `source` that define these names, and those that they need in turn."""
    defines = {statement: _defined(statement) for statement in ast.parse(source).body}
    chosen: set[ast.stmt] = set()
    needed = set(names) - set(leaving)
    while more := {s for s, defined in defines.items() if defined & needed} - chosen:
        chosen |= more
        needed |= _names(*map(ast.unparse, more)) - set(leaving)
    return "\n".join(ast.unparse(statement) for statement in defines if statement in chosen)


def set_up(sources: Iterable[str], answers: dict[str, str]) -> tuple[str, list[str]]:
    """A lesson's imports and constants, and the names of what they give from this package.

    Of the package, they give only the special tokens and what the stubs and solutions use.
    """
    used, lines, given = _names(*answers.values()) - set(answers), [], []
    for statement in (s for source in sources for s in statements(source) or []):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            module = getattr(statement, "module", None)
            paths = {a: f"{module}.{a.name}" if module else a.name for a in statement.names}
            for alias, path in paths.items():
                if re.match(r"wordbyword\b(?!\.special_tokens)", path):
                    if (alias.asname or alias.name.partition(".")[0]) in used:
                        given.append(path)
                    else:
                        statement.names.remove(alias)
            lines += [ast.unparse(statement)] if statement.names else []
        elif isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]).isupper():
            constant = not _names(ast.unparse(statement.value))
            lines += [ast.unparse(statement)] if constant and _defined(statement) & used else []
    return "\n".join(dict.fromkeys(lines)), sorted(set(given))


def imports_in(source: str) -> str:
    found = (s for s in statements(source) or [] if isinstance(s, ast.Import | ast.ImportFrom))
    return "\n".join(map(ast.unparse, found))


def _names(*sources: str) -> set[str]:
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Assign):
        return _names(*map(ast.unparse, statement.targets))
    return {statement.name} if isinstance(statement, ast.FunctionDef | ast.ClassDef) else set()


def _functions(source: str, name: str) -> dict[str, ast.FunctionDef]:
    """The function of this name, or the methods of the class."""
    nodes = [n for n in ast.parse(source).body if getattr(n, "name", None) == name][-1:]
    nodes = nodes[0].body if nodes and isinstance(nodes[0], ast.ClassDef) else nodes
    return {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}


def _body(function: ast.FunctionDef, source: str) -> str:
    first = function.body[ast.get_docstring(function) is not None]
    return textwrap.dedent("\n".join(source.split("\n")[first.lineno - 1 : function.end_lineno]))


def _region(code: str, indent: str) -> str:
    return textwrap.indent(f"### BEGIN SOLUTION\n{code}\n### END SOLUTION", indent)
