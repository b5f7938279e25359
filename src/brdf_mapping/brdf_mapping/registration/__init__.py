"""Finds each frame's pose from what the frames show, with GPS and attitude as priors."""
