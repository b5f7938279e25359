"""The camo_detector node."""
