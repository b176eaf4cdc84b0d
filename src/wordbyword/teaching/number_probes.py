"""Sentences with numbers in them, of which a test set has too few."""

import random
import re

from wordbyword.resources import shipped


def number_probes(each: int = 10, patterns: str = "numbers") -> list[str]:
    """Model-written English patterns, each filled in several times with random numbers."""
    rng = random.Random(0)

    def number(slot: re.Match[str]) -> str:
        before, after = slot.string[: slot.start()], slot.string[slot.end() :]
        if before.endswith(":") or after.startswith(":"):  # a time of day
            return str(rng.randint(10, 59) if before.endswith(":") else rng.randint(1, 12))
        if before.endswith(" in "):
            return str(rng.randint(1700, 2030))
        return f"{rng.randint(2, 10 ** rng.choice([1, 2, 2, 3, 4])):,}"

    return [re.sub("{}", number, p) for _ in range(each) for p in shipped("probes")[patterns]]
