"""FPD, the feedback partial decoder (section 3.4)."""

from collections.abc import Sequence

from torch import Tensor, nn

from camo_perception.model.cross_feature import CrossFeature
from camo_perception.model.layers import logit_head, resize_like


class SubDecoder(nn.Module):
    """A chain of CFMs from the coarsest level to the finest."""

    def __init__(self, width: int, levels: int) -> None:
        super().__init__()
        self.chain = nn.ModuleList(CrossFeature(width) for _ in range(levels - 1))

    def forward(self, features: Sequence[Tensor]) -> tuple[list[Tensor], Tensor]:
        """The refined levels, fine to coarse as they came, and the chain's result."""
        result = features[-1]
        refined = [result]
        for cross, feature in zip(self.chain, reversed(features[:-1]), strict=True):
            feature, result = cross(feature, result)
            refined.insert(0, feature)
        return refined, result


class FeedbackPartialDecoder(nn.Module):
    def __init__(self, width: int, levels: int) -> None:
        super().__init__()
        self.first = SubDecoder(width, levels)
        self.second = SubDecoder(width, levels)
        self.head = logit_head(width)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        """Logits at the size of the finest feature."""
        refined, feedback = self.first(features)
        _, result = self.second([feature + resize_like(feedback, feature) for feature in refined])
        return self.head(result)
