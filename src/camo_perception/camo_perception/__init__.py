"""Finds camouflaged objects in single frames."""
