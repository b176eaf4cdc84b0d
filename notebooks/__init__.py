"""This file lets importlib.resources find the folder, for `wordbyword init`."""
