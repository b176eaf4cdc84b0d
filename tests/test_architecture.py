import ast
import re
import subprocess
import tomllib
from importlib.metadata import packages_distributions

import pytest

SHARED = [
    "errors",
    "special_tokens",
    "settings",
    "resources",
    "terminal",
    "extras",
    "saving",
    "collector",
]
LAYERS = [
    *SHARED,
    "corpora",
    "text",
    "models",
    "fast",
    "pretrained",
    "training",
    "runs",
    "translation",
    "teaching",
    "authoring",
]
ORDER = [*LAYERS, "__init__", "commands", "cli", "__main__"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def test_imports_run_one_way(root):
    for path in (root / "src/wordbyword").rglob("*.py"):
        own = path.relative_to(root / "src/wordbyword").parts[0].removesuffix(".py")
        allowed = ["special_tokens", "models"] if own == "models" else ORDER[: ORDER.index(own) + 1]
        for name in imports(path):
            if name.split(".")[0] == "wordbyword":
                assert f"{name}.__init__".split(".")[1] in allowed, f"{path.name} imports {name}"


def test_every_dependency_is_used_pinned_and_in_the_conda_environment(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    modules = {
        name.split(".")[0] for path in (root / "src").rglob("*.py") for name in imports(path)
    }
    used = {
        d.lower().replace("_", "-") for m in modules for d in packages_distributions().get(m, [])
    }
    pins, conda = (
        (root / name).read_text().lower() for name in ("constraints.txt", "environment.yml")
    )
    for requirement in project["dependencies"]:
        name = re.match(r"[\w-]+", requirement)[0]
        assert name in used | {"jupyterlab"}
        assert f"\n{name}==" in pins.replace("_", "-") and name in conda


def test_a_model_file_stands_alone_and_holds_no_trick(root):
    for path in (root / "src/wordbyword/models").glob("*.py"):
        ours = {name.rpartition(".")[2] for name in imports(path) if name.startswith("wordbyword")}
        assert ours <= {"Seq2Seq", "Array", "PAD", "SOS", "EOS"}, path.name
        assert not re.search("autograd|autocast|mkldnn|is_cpu", path.read_text(encoding="utf-8"))


def test_git_ignores_no_source_file(root):
    if not (root / ".git").exists():
        pytest.skip("not a clone")
    folders = ("src", "tests", "lessons", "benchmarks", "docs")
    files = "\n".join(str(path) for name in folders for path in (root / name).rglob("*.py"))
    command = ["git", "check-ignore", "--no-index", "--stdin"]
    done = subprocess.run(command, cwd=root, input=files, capture_output=True, text=True)
    assert done.stdout == ""
