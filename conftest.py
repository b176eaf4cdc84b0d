"""Tests and notebooks run on the built-in corpus unless told otherwise, and conclusions bind.

Nor do they use a pretrained model, unless told otherwise.
"""

import os

os.environ.setdefault("WORDBYWORD_CORPUS", "phrasebook")
os.environ.setdefault("WORDBYWORD_MODELS", "none")
os.environ.setdefault("WORDBYWORD_STRICT", "1")
