"""The one exception for problems that a user can put right."""


class WordByWordError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause and the remedy."""
