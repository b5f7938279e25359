"""A rendered scene with known truth, for the demo and the tests."""
