"""The `camo` command and its demo."""
