"""Compresses each stack's reflectance to a few coefficients, and finds the cells that are unlike the ground."""
