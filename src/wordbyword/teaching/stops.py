"""Remember the cells that were stopped, so that nothing is concluded from half-done work.

A stopped cell leaves its names unset, half-trained, or as an earlier run left them. Until it has
been run to its end, a cell that needs one of them is not run, and no verdict is given.
"""

import ast
from dataclasses import dataclass, field
from typing import Any

from IPython.core.error import InputRejected
from IPython.core.getipython import get_ipython

from wordbyword.teaching.display import note
from wordbyword.teaching.edition import say
from wordbyword.training import interrupts


class RunAgain(InputRejected):
    def _render_traceback_(self) -> list[str]:  # what Jupyter shows
        return [say(str(self))]


@dataclass
class _Cell:
    id: str | None  # JupyterLab gives one, which an edit does not change
    source: str
    names: set[str]  # those that it sets, and those of the cells that could not run without it

    def advice(self) -> str:
        return (
            f"The cell that begins “{self.source.strip().splitlines()[0][:70]}” was stopped before "
            "it finished. Run that cell again, then carry on from there."
        )


@dataclass(eq=False)
class _Watcher(ast.NodeTransformer):
    stopped: list[_Cell] = field(default_factory=list)
    running: _Cell = field(default_factory=lambda: _Cell(None, "", set()))

    def before(self, info: Any) -> None:
        self.running = _Cell(getattr(info, "cell_id", None), info.raw_cell or "", set())

    def visit_Module(self, tree: ast.Module) -> ast.Module:
        """IPython shows us each cell's code before it runs it."""
        needs, sets = _names(tree)
        self.running.names = sets
        for cell in self.others():
            if needs & cell.names:
                cell.names |= sets
                raise RunAgain(f"Not run. {cell.advice()}")
        return tree

    def after(self, result: Any) -> None:
        error = result.error_in_exec
        if isinstance(error, KeyboardInterrupt):
            # An answer that never ends is stopped too, but nothing depends on its check.
            if "check(" not in self.running.source:
                self.stopped = [*self.others(), self.running]
                note(self.running.advice(), "notice")
        elif result.success:
            self.stopped = self.others()
        elif error and self.others() and not isinstance(error, RunAgain):
            note(self.others()[0].advice(), "notice")

    def others(self) -> list[_Cell]:
        """The stopped cells, but for the one that is being run again."""
        now = self.running
        return [c for c in self.stopped if c.source != now.source and (c.id or 0) != now.id]


_watcher = _Watcher()


def watch_for_stops() -> None:
    """Start afresh, as a lesson's settings cell does. Outside a notebook there are no cells."""
    _watcher.stopped = []
    shell = get_ipython()
    if shell is not None and _watcher not in shell.ast_transformers:
        interrupts.always_raise = True
        shell.ast_transformers.append(_watcher)
        shell.events.register("pre_run_cell", _watcher.before)
        shell.events.register("post_run_cell", _watcher.after)


def require_no_stops() -> None:
    for cell in _watcher.others():
        raise RunAgain(
            f"No verdict. {cell.advice()} If you have deleted it, run the lesson from the top."
        )


def _names(tree: ast.Module) -> tuple[set[str], set[str]]:
    """The names that a cell reads before it sets them, and those that it sets."""
    needs: set[str] = set()
    sets: set[str] = set()
    for statement in tree.body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        needs |= {name.id for name in names} - stored - sets
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            inner = (n.target for n in ast.walk(statement) if isinstance(n, ast.comprehension))
            sets |= stored - {n.id for t in inner for n in ast.walk(t) if isinstance(n, ast.Name)}
    return needs, sets
