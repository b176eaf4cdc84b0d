"""Tests and notebooks run on the built-in corpus unless told otherwise, and conclusions bind."""

import os

os.environ.setdefault("WORDBYWORD_CORPUS", "phrasebook")
os.environ.setdefault("WORDBYWORD_STRICT", "1")
