"""The survey store, and the ways of frames into it. docs/survey-format.md gives the format."""
