"""What WAC and ADC share: an RF on each level, then an FPD."""

from collections.abc import Sequence

from torch import Tensor, nn

from camo_perception.architecture import Architecture
from camo_perception.model.feedback_decoder import FeedbackPartialDecoder
from camo_perception.model.layers import conv_bn
from camo_perception.model.plain_decoder import PlainPartialDecoder
from camo_perception.model.receptive_field import ReceptiveField


class Component(nn.Module):
    def __init__(self, channels: Sequence[int], architecture: Architecture) -> None:
        super().__init__()
        width = architecture.width
        self.fields = nn.ModuleList(
            ReceptiveField(inputs, width) if architecture.receptive_fields else conv_bn(inputs, width, 1)
            for inputs in channels
        )
        decoder = FeedbackPartialDecoder if architecture.feedback else PlainPartialDecoder
        self.decoder = decoder(width, len(channels))

    def decode(self, features: Sequence[Tensor]) -> Tensor:
        return self.decoder([field(feature) for field, feature in zip(self.fields, features, strict=True)])
