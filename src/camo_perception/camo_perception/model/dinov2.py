"""DINOv2's vision transformer.

Tensors carry the names of the published safetensors file, so that `camo prepare` can fill the
exported graph from that file without torch. The transformers library renames them on loading.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from camo_perception.model.low_rank import LowRankLinear

PATCH = 14
PRETRAINED_GRID = 37
HEAD_WIDTH = 64


class Block(nn.Module):
    def __init__(self, width: int, tuned: bool) -> None:
        super().__init__()
        linear = LowRankLinear if tuned else nn.Linear
        self.norm1 = nn.LayerNorm(width, eps=1e-6)
        self.norm2 = nn.LayerNorm(width, eps=1e-6)
        projections = {name: linear(width, width) for name in ("query", "key", "value")}
        self.attention = nn.ModuleDict(
            {
                "attention": nn.ModuleDict(projections),
                "output": nn.ModuleDict({"dense": linear(width, width)}),
            }
        )
        self.mlp = nn.ModuleDict({"fc1": linear(width, 4 * width), "fc2": linear(4 * width, width)})
        self.layer_scale1 = nn.ParameterDict({"lambda1": torch.ones(width)})
        self.layer_scale2 = nn.ParameterDict({"lambda1": torch.ones(width)})

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        query, key, value = (
            project(normed).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
            for project in self.attention["attention"].children()
        )
        # Written out, since on a CPU torch's fused attention takes over twice as long.
        weights = (query * HEAD_WIDTH**-0.5 @ key.transpose(2, 3)).softmax(dim=3)
        attended = (weights @ value).transpose(1, 2).flatten(2)
        tokens = tokens + self.attention.get_submodule("output.dense")(attended) * self.layer_scale1["lambda1"]
        hidden = functional.gelu(self.mlp["fc1"](self.norm2(tokens)))
        return tokens + self.mlp["fc2"](hidden) * self.layer_scale2["lambda1"]


class Embeddings(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + PRETRAINED_GRID**2, width))
        self.patch_embeddings = nn.ModuleDict({"projection": nn.Conv2d(3, width, PATCH, PATCH)})

    def forward(self, image: Tensor) -> Tensor:
        patches = self.patch_embeddings["projection"](image)
        grid = self.position_embeddings[:, 1:].transpose(1, 2).unflatten(2, (PRETRAINED_GRID, -1))
        patches = patches + functional.interpolate(grid, size=patches.shape[2:], mode="bicubic")
        summary = (self.cls_token + self.position_embeddings[:, :1]).expand(len(image), -1, -1)
        return torch.cat([summary, patches.flatten(2).transpose(1, 2)], dim=1)


class Dinov2(nn.Module):
    """Gives the patch tokens after each of `layers` (counted from 1), stacked as one feature map."""

    def __init__(self, width: int, layers: tuple[int, ...], tuned_blocks: int) -> None:
        super().__init__()
        self.layers = layers
        self.frozen_blocks = max(layers) - tuned_blocks
        self.embeddings = Embeddings(width)
        blocks = [Block(width, tuned=index >= self.frozen_blocks) for index in range(max(layers))]
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(blocks)})
        self.layernorm = nn.LayerNorm(width, eps=1e-6)

    def frozen_part(self, image: Tensor) -> list[Tensor]:
        """The tokens of the frozen `layers`, and last those that leave the frozen blocks."""
        kept, tokens = self._run(self.embeddings(image), 0, self.frozen_blocks)
        return kept if self.frozen_blocks in self.layers else [*kept, tokens]

    def forward(self, frozen: Sequence[Tensor]) -> Tensor:
        tuned, _ = self._run(frozen[-1], self.frozen_blocks, max(self.layers))
        kept = [*frozen[: len(self.layers) - len(tuned)], *tuned]
        patches = torch.cat([self.layernorm(tokens[:, 1:]) for tokens in kept], dim=2)
        return patches.unflatten(1, (math.isqrt(patches.shape[1]), -1)).permute(0, 3, 1, 2)

    def _run(self, tokens: Tensor, start: int, stop: int) -> tuple[list[Tensor], Tensor]:
        kept = []
        for depth, block in enumerate(list(self.encoder["layer"].children())[start:stop], start + 1):
            tokens = block(tokens)
            if depth in self.layers:
                kept.append(tokens)
        return kept, tokens
