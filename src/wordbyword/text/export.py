"""The split as plain files, so that another tool can train and be tested on the same sentences."""

from pathlib import Path

from wordbyword.saving import require_free, save_lines
from wordbyword.text.dataset import Dataset


def write_split(data: Dataset, folder: str | Path, overwrite: bool = False) -> list[Path]:
    """Write train.en, train.zh and so on: cleaned sentences, not cut into tokens, one a line."""
    data.require_enough()
    endings = data.corpus.languages
    if endings[0] == endings[1] or any(code.startswith("und") for code in endings):
        endings = "source", "target"
    files = {
        Path(folder).expanduser() / f"{part}.{ending}": [str(pair[side]) for pair in pairs]
        for part, pairs in data.pairs._asdict().items()
        for side, ending in enumerate(endings)
    }
    for path in files:
        require_free(path, overwrite)
    for path, lines in files.items():
        save_lines(path, lines, overwrite)
    return list(files)
