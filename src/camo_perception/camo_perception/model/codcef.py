"""The whole network (figure 3)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from camo_perception.architecture import Architecture
from camo_perception.model.accurate_detection import AccurateDetection
from camo_perception.model.edge_refinement import EdgeRefinement
from camo_perception.model.encoder import Encoder
from camo_perception.model.search_attention import SearchAttention
from camo_perception.model.wide_attention import WideAttention

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)


def normalise(pixels: Tensor) -> Tensor:
    """Bytes as (batch, row, column, RGB) to the floats that pretrained encoders expect."""
    mean, deviation = (
        torch.tensor(c, device=pixels.device)[:, None, None] for c in (IMAGENET_MEAN, IMAGENET_DEVIATION)
    )
    return (pixels.float().permute(0, 3, 1, 2) - mean) / deviation


class Codcef(nn.Module):
    def __init__(self, encoder: Encoder, architecture: Architecture) -> None:
        super().__init__()
        self.encoder = encoder
        self.wide = WideAttention(encoder.channels, architecture)
        self.search = SearchAttention()
        self.accurate = None
        if architecture.adc:
            self.accurate = AccurateDetection(encoder.new_last_stages(), encoder.channels[2:], architecture)
        self.edges = EdgeRefinement(*encoder.channels[1:3]) if architecture.edges else None

    def frozen_part(self, pixels: Tensor) -> list[Tensor]:
        return self.encoder.frozen_part(normalise(pixels))

    def forward(self, pixels: Tensor, frozen: Sequence[Tensor] | None = None) -> list[Tensor]:
        """The logits of WAC and of ADC; the last are the answer. `frozen` is a cached `frozen_part`."""
        image = normalise(pixels)
        basic = self.encoder(image, self.encoder.frozen_part(image) if frozen is None else frozen)
        outputs = [self.wide(basic)]
        if self.accurate:
            outputs.append(self.accurate(self.search(outputs[0], basic[2])))
        if self.edges:
            outputs[-1] = self.edges(outputs[-1], *basic[1:3])
        return outputs
