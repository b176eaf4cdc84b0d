"""Text from files and users, made safe to print."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Spell out the characters that a terminal would obey. The spelling is JSON's too."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", str(text))
