"""Where text comes from: downloads, Brown, pair files and the phrasebook."""
