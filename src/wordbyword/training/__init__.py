"""Settings, devices, the one training loop, and runs on disk."""
