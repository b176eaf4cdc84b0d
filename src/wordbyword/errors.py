"""How a user hears of a problem: one exception, and one logger for warnings."""

import logging

log = logging.getLogger("wordbyword")  # unless it is configured, this is standard error


class WordByWordError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause and the remedy."""


class ModelUnavailable(WordByWordError):
    """A pretrained model is neither in the cache nor to be had, or its libraries are missing."""
