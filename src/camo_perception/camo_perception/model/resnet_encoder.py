"""ResNet-50, the paper's encoder, with the tensor names of `microsoft/resnet-50`."""

import copy
from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from camo_perception.model.encoder import Encoder


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1, *, relu: bool = True) -> nn.Sequential:
    return nn.Sequential(
        OrderedDict(
            convolution=nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
            normalization=nn.BatchNorm2d(outputs),
            activation=nn.ReLU(inplace=True) if relu else nn.Identity(),
        )
    )


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        narrow = outputs // 4
        self.shortcut = nn.Identity() if inputs == outputs else _layer(inputs, outputs, 1, stride, relu=False)
        self.layer = nn.Sequential(
            _layer(inputs, narrow, 1), _layer(narrow, narrow, 3, stride), _layer(narrow, outputs, 1, relu=False)
        )

    def forward(self, feature: Tensor) -> Tensor:
        return torch.relu(self.layer(feature) + self.shortcut(feature))


def _stage(inputs: int, outputs: int, depth: int, stride: int) -> nn.Sequential:
    blocks = [Bottleneck(inputs, outputs, stride), *(Bottleneck(outputs, outputs, 1) for _ in range(depth - 1))]
    return nn.Sequential(OrderedDict(layers=nn.Sequential(*blocks)))


class Resnet50(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedder = nn.Sequential(OrderedDict(embedder=_layer(3, 64, 7, 2)))
        stages = [_stage(64, 256, 3, 1), _stage(256, 512, 4, 2), _stage(512, 1024, 6, 2), _stage(1024, 2048, 3, 2)]
        self.encoder = nn.ModuleDict({"stages": nn.ModuleList(stages)})

    @property
    def stages(self) -> list[nn.Module]:
        return list(self.encoder["stages"].children())

    def forward(self, image: Tensor) -> list[Tensor]:
        features = [functional.max_pool2d(self.embedder(image), 3, stride=2, padding=1)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features


class ResnetEncoder(Encoder):
    """Trained along with the decoder, as in the paper."""

    channels = (64, 256, 512, 1024, 2048)
    backbone: Resnet50

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Resnet50()

    def load_pretrained(self, tensors: dict[str, Tensor]) -> None:
        super().load_pretrained({name.removeprefix("resnet."): tensor for name, tensor in tensors.items()})

    def frozen_part(self, image: Tensor) -> list[Tensor]:
        return []

    def forward(self, image: Tensor, frozen: Sequence[Tensor]) -> list[Tensor]:
        return self.backbone(image)

    def new_last_stages(self) -> nn.ModuleList:
        return nn.ModuleList(copy.deepcopy(self.backbone.stages[2:]))
