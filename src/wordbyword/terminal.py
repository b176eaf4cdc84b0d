"""What is printed: progress, and text from files and users, made safe."""

import re
import sys
from multiprocessing import parent_process
from typing import Any

from tqdm import tqdm

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Spell out the characters that a terminal would obey. The spelling is JSON's too."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", str(text))


def progress_bar(*items: Any, **options: Any) -> Any:
    """A line of text that clears itself. A widget would be broken in a reopened notebook."""
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # there, stderr is red
    options["disable"] = options.get("disable") or parent_process() is not None  # a worker
    return tqdm(*items, file=stream, leave=False, **options)
