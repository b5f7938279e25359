"""The partial decoder without CFMs or feedback, which the paper's ablation puts in FPD's place."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from camo_perception.model.layers import conv_bn, logit_head, resize_like


class PlainPartialDecoder(nn.Module):
    """From coarse to fine, the result so far gates the next level and is then joined to it."""

    def __init__(self, width: int, levels: int) -> None:
        super().__init__()
        self.gates = nn.ModuleList(conv_bn(width, width, relu=False) for _ in range(levels - 1))
        self.joins = nn.ModuleList(conv_bn(2 * width, width) for _ in range(levels - 1))
        self.head = logit_head(width)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        result = features[-1]
        for gate, join, feature in zip(self.gates, self.joins, reversed(features[:-1]), strict=True):
            result = resize_like(result, feature)
            result = join(torch.cat([gate(result) * feature, result], dim=1))
        return self.head(result)
