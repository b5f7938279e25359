"""The files that `camo map` writes. docs/mapping.md describes them."""
