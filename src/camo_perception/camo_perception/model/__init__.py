"""CODCEF (Huang et al., Sensors 21(16):5455, 2021) in PyTorch, one block a file."""
