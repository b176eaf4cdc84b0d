"""Models that others trained: fetching them, and putting their weights into our classes."""
