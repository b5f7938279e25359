"""ADC, the accurate detection component (section 3.3): a second look at the attended features."""

from collections.abc import Sequence

from torch import Tensor, nn

from camo_perception.architecture import Architecture
from camo_perception.model.component import Component


class AccurateDetection(Component):
    def __init__(self, stages: nn.ModuleList, channels: Sequence[int], architecture: Architecture) -> None:
        super().__init__(channels, architecture)
        self.stages = stages

    def forward(self, attended: Tensor) -> Tensor:
        features = [attended]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return self.decode(features)
