"""WAC, the wide attention component (section 3.2): a first outline from every level."""

from collections.abc import Sequence

from torch import Tensor

from camo_perception.architecture import Architecture
from camo_perception.model.component import Component
from camo_perception.model.hybrid_features import hybrid_channels, hybrid_features


class WideAttention(Component):
    def __init__(self, basic_channels: Sequence[int], architecture: Architecture) -> None:
        super().__init__(hybrid_channels(basic_channels), architecture)

    def forward(self, basic: Sequence[Tensor]) -> Tensor:
        return self.decode(hybrid_features(basic))
