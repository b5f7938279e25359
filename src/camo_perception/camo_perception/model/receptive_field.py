"""RF, the modified receptive field block (figure 4)."""

import torch
from torch import Tensor, nn

from camo_perception.model.layers import conv_bn


class ReceptiveField(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        wide_branches = [
            nn.Sequential(
                conv_bn(inputs, width, 1, relu=False),
                conv_bn(width, width, (1, reach), relu=False),
                conv_bn(width, width, (reach, 1), relu=False),
                conv_bn(width, width, dilation=reach, relu=False),
            )
            for reach in (3, 5, 7)
        ]
        self.branches = nn.ModuleList([conv_bn(inputs, width, 1, relu=False), *wide_branches])
        self.merge = conv_bn(len(self.branches) * width, width, relu=False)
        self.shortcut = conv_bn(inputs, width, 1, relu=False)

    def forward(self, feature: Tensor) -> Tensor:
        branches = torch.cat([branch(feature) for branch in self.branches], dim=1)
        return torch.relu(self.merge(branches) + self.shortcut(feature))
