"""`camo doctor`."""
