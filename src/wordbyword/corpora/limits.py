"""How much may be read. A corpus at any of these limits is prepared and trained on in 4 GB."""

from wordbyword.errors import WordByWordError

MAX_CHARACTERS = 2_000  # of one sentence
LIMITS = {
    "bytes": 200_000_000,  # of the files together, once unpacked
    "rows": 1_500_000,
    "cells": 15_000_000,  # in all the columns, chosen or not
    "characters": 100_000_000,  # in the two chosen columns
}


def check_limit(name: str, count: int, unit: str, limit: int | None = None) -> None:
    if count > (limit := limit or LIMITS[unit]):
        raise WordByWordError(
            f"{name} is over the limit of {limit:,} {unit}, which is what fits in 4 GB of "
            "memory. Use a part of it, such as its first million pairs"
        )
