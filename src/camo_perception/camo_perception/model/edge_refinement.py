"""Not in the paper: corrects the outline at the size of bf2, which a coarse encoder cannot draw."""

import torch
from torch import Tensor, nn

from camo_perception.model.layers import conv_bn, resize_like

WIDTH = 16


class EdgeRefinement(nn.Module):
    def __init__(self, fine_channels: int, middle_channels: int) -> None:
        super().__init__()
        self.context = conv_bn(middle_channels + 1, WIDTH, 1)
        self.correction = nn.Sequential(conv_bn(fine_channels + WIDTH, WIDTH), nn.Conv2d(WIDTH, 1, 3, padding=1))

    def forward(self, logits: Tensor, fine: Tensor, middle: Tensor) -> Tensor:
        context = resize_like(self.context(torch.cat([middle, logits.sigmoid()], dim=1)), fine)
        return resize_like(logits, fine) + self.correction(torch.cat([fine, context], dim=1))
