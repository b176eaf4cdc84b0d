"""A system is a run, or another tool's output file. Either is scored on a data set's sentences."""

from pathlib import Path

from torch import nn

from wordbyword.corpora.files import decode, unpack
from wordbyword.errors import WordByWordError
from wordbyword.runs.folder import read_record
from wordbyword.settings import unknown
from wordbyword.text.dataset import Dataset
from wordbyword.text.split import short_hash
from wordbyword.translation.held_out import data_of, fit_of
from wordbyword.translation.scoring import Evaluation
from wordbyword.translation.translator import Translator, load


def score(
    system: Translator | str | Path,
    data: Dataset | None = None,
    part: str = "test",
    beam: int = 1,
    length_penalty: float = 1.0,
) -> Evaluation:
    """Score a translator, a run or an output file. A run's `data` is its own, unless given."""
    if part not in ("test", "validation"):
        raise unknown("part", part, ["test", "validation"])
    system = system if isinstance(system, Translator) else opened(system)
    if data is None:
        if isinstance(system, Path):
            raise WordByWordError(f"give the data set whose sentences {system.name} translates")
        data = data_of(system)
    pairs, name = getattr(data.pairs, part), data.corpus.name
    sources, references = [pair.source for pair in pairs], [pair.target for pair in pairs]
    if isinstance(system, Path):
        lines = _lines(system)
        while len(lines) > len(pairs) and not lines[-1]:
            lines.pop()
        if len(lines) != len(pairs):
            raise WordByWordError(
                f"{system} has {len(lines):,} lines, and the {part} set of {name} has "
                f"{len(pairs):,} sentences. It needs one line for each, even if that is empty"
            )
        return Evaluation(name, data.target.language, sources, lines, references)
    if fit_of(data.corpus, system) < 0.1:
        raise WordByWordError(f"{name} is not in this run's languages, or is the other way round")
    if seen := len(set(map(short_hash, sources)) & set(system.seen.tolist())):
        raise WordByWordError(f"this run was trained on {seen:,} of the {part} sentences of {name}")
    return system.evaluate(pairs, beam, length_penalty, name)


def opened(
    system: str | Path, device: str = "auto", own: type[nn.Module] | None = None, fast: bool = True
) -> Translator | Path:
    """A folder is loaded as a run, with the class `own` if it was trained from that."""
    if (path := Path(system).expanduser()).is_file():
        return path
    if not path.exists():
        raise WordByWordError(f"{path} is neither a run nor a file")
    name = read_record(path)["config"]["model"]
    return load(path, device, own if getattr(own, "__name__", None) == name else None, fast)


def _lines(path: Path) -> list[str]:
    lines = decode(unpack(path)[1], "utf-8", path.name).split("\n")
    return [line.strip() for line in lines[: None if lines[-1] else -1]]
