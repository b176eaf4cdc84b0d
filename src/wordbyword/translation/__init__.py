"""Search, scoring, and the Translator that users hold."""
