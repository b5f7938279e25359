"""Maps how the ground reflects light, and finds what reflects it otherwise."""
