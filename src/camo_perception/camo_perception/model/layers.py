"""The small parts that the blocks are made of."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class DilatedConv2d(nn.Conv2d):
    """Always in fp32: in bf16 on a CPU, torch 2.13 gives wrong gradients for dilated kernels."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def conv_bn(
    inputs: int,
    outputs: int,
    kernel: int | tuple[int, int] = 3,
    *,
    stride: int = 1,
    dilation: int = 1,
    relu: bool = True,
) -> nn.Sequential:
    """A convolution that keeps the size (but for its stride), batch norm and, by default, ReLU."""
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (rows // 2 * dilation, columns // 2 * dilation)
    convolution = DilatedConv2d if dilation > 1 else nn.Conv2d
    return nn.Sequential(
        convolution(inputs, outputs, (rows, columns), stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def logit_head(width: int) -> nn.Sequential:
    return nn.Sequential(conv_bn(width, width), conv_bn(width, width), nn.Conv2d(width, 1, 1))


def resize_like(feature: Tensor, reference: Tensor) -> Tensor:
    if feature.shape[2:] == reference.shape[2:]:
        return feature
    return functional.interpolate(feature, size=reference.shape[2:], mode="bilinear")
