"""DINOv2 as a CODCEF encoder."""

from collections.abc import Sequence

from torch import Tensor, nn

from camo_perception.model.dinov2 import Dinov2
from camo_perception.model.encoder import Encoder
from camo_perception.model.layers import conv_bn, resize_like
from camo_perception.model.low_rank import UPDATE_PREFIX


class Dinov2Encoder(Encoder):
    """A transformer has one scale and no edges: a small pyramid and a shallow stem supply both."""

    channels = (16, 16, 64, 96, 96)
    backbone: Dinov2

    def __init__(self, token_width: int, layers: tuple[int, ...], tuned_blocks: int) -> None:
        super().__init__()
        first, second, middle, high, top = self.channels
        self.backbone = Dinov2(token_width, layers, tuned_blocks)
        for name, parameter in self.backbone.named_parameters():
            parameter.requires_grad_(UPDATE_PREFIX in name)
        self.stem = conv_bn(3, first, 7, stride=4)
        self.edges = conv_bn(first, second)
        self.mix = nn.Sequential(nn.Dropout2d(0.1), conv_bn(token_width * len(layers), 2 * high, 1))
        self.to_middle = nn.Sequential(conv_bn(2 * high, 4 * middle, 1), nn.PixelShuffle(2))
        self.edges_to_middle = conv_bn(second, middle, 1)
        self.to_high = conv_bn(2 * high, high, 1)
        self.to_top = conv_bn(2 * high, top, stride=2)

    def frozen_part(self, image: Tensor) -> list[Tensor]:
        return self.backbone.frozen_part(image)

    def forward(self, image: Tensor, frozen: Sequence[Tensor]) -> list[Tensor]:
        first = self.stem(image)
        second = self.edges(first)
        mixed = self.mix(self.backbone(frozen))
        middle = self.to_middle(mixed)
        middle = middle + self.edges_to_middle(resize_like(second, middle))
        return [first, second, middle, self.to_high(mixed), self.to_top(mixed)]

    def new_last_stages(self) -> nn.ModuleList:
        # The paper copies the encoder's own stages. Small new ones let the frozen encoder run only once.
        middle, high, top = self.channels[2:]
        return nn.ModuleList([conv_bn(middle, high, stride=2), conv_bn(high, top, stride=2)])
