"""Hybrid features (section 3.2): neighbouring basic features joined channel by channel."""

from collections.abc import Sequence

import torch
from torch import Tensor

from camo_perception.model.layers import resize_like

# The basic features (from 0) that each hybrid joins, and the one whose size it takes.
GROUPS = (((0, 1), 2), ((2, 3, 4), 2), ((3, 4), 3), ((4,), 4))


def hybrid_features(basic: Sequence[Tensor]) -> list[Tensor]:
    return [
        torch.cat([resize_like(basic[member], basic[sized_as]) for member in members], dim=1)
        for members, sized_as in GROUPS
    ]


def hybrid_channels(basic: Sequence[int]) -> list[int]:
    return [sum(basic[member] for member in members) for members, _ in GROUPS]
