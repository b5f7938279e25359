"""From registered frames to a stack of samples for each ground cell."""
