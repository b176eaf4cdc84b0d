"""The stored format, its lock and its migrations. docs/run-format.md describes it."""
