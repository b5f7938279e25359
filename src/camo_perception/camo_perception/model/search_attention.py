"""Search attention (equation 1): keeps the features in and around what WAC found."""

import torch
from torch import Tensor, nn

KERNEL_CELLS = 31
SIGMA_CELLS = 5.0


class SearchAttention(nn.Module):
    def forward(self, logits: Tensor, feature: Tensor) -> Tensor:
        probability = logits.sigmoid()
        rows, columns = probability.shape[2:]
        blurred = _blur_matrix(rows).to(probability) @ probability @ _blur_matrix(columns).to(probability)
        lowest = blurred.amin(dim=(2, 3), keepdim=True)
        highest = blurred.amax(dim=(2, 3), keepdim=True)
        # The constant is large enough for FP16, and keeps a flat map from being stretched into noise.
        stretched = (blurred - lowest) / (highest - lowest + 1e-3)
        return torch.maximum(stretched, probability) * feature


def _blur_matrix(size: int) -> Tensor:
    """A Gaussian along one axis. As a matrix product it is far quicker than a one-channel convolution."""
    distance = (torch.arange(size)[:, None] - torch.arange(size)).abs()
    gaussian = torch.exp(-0.5 * (distance / SIGMA_CELLS) ** 2) / (SIGMA_CELLS * (2 * torch.pi) ** 0.5)
    return gaussian * (distance <= KERNEL_CELLS // 2)
