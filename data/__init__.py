"""What ships with the package. This file lets importlib.resources find the folder."""
