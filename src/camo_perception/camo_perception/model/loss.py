"""PPF, the pixel perception fusion loss (section 3.5)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from camo_perception.model.layers import resize_like

EDGE_GAIN = 5.0


def edge_weight(truth: Tensor, window: int) -> Tensor:
    """Equation 3: pixels that differ from their surroundings count for more."""
    local_mean = functional.avg_pool2d(truth, (window, 1), stride=1, padding=(window // 2, 0))
    local_mean = functional.avg_pool2d(local_mean, (1, window), stride=1, padding=(0, window // 2))
    return 1 + EDGE_GAIN * (local_mean - truth).abs()


def ppf_loss(outputs: Sequence[Tensor], truth: Tensor, window: int = 31) -> Tensor:
    """Equation 6: weighted BCE plus weighted IoU, summed over the logits of WAC and ADC."""
    weight = edge_weight(truth, window)

    def total(values: Tensor) -> Tensor:
        return (weight * values).sum(dim=(1, 2, 3))

    losses = []
    for output in outputs:
        logits = resize_like(output.float(), truth)
        entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        probability = logits.sigmoid()
        overlap = total(probability * truth)
        union = total(probability + truth) - overlap
        losses.append(total(entropy) / weight.sum(dim=(1, 2, 3)) + 1 - (overlap + 1) / (union + 1))
    return torch.stack(losses).sum(dim=0).mean()
