"""The brdf_mapper node."""
