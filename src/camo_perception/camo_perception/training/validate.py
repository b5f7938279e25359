"""Chooses the threshold and measures the network, on photos that it did not train on."""

import numpy as np
import torch

from camo_common.arrays import Array
from camo_perception.metrics import Metrics
from camo_perception.model.codcef import Codcef
from camo_perception.model.layers import resize_like
from camo_perception.training.batches import Batches, reduced_precision

THRESHOLDS = np.arange(0.3, 0.91, 0.05).round(2)


@torch.no_grad()
def validate(network: Codcef, batches: Batches) -> tuple[float, dict[str, float]]:
    """The threshold with the best mean IoU over all views, and the measures on the plain photos."""
    network.eval()
    cases = []
    for index in range(len(batches)):
        pixels, frozen, truth = batches.read([index])
        with reduced_precision():
            logits = network(pixels, frozen)[-1]
        cases.append(
            (resize_like(logits.float(), truth).sigmoid()[0, 0].cpu().numpy(), truth[0, 0].cpu().numpy() > 0.5)
        )

    threshold = max(THRESHOLDS, key=lambda level: np.mean([_iou(score >= level, truth) for score, truth in cases]))
    metrics = Metrics()
    for score, mask in cases[: batches.views.of_photos : batches.views.recipe.views_per_photo]:
        metrics.add(score, score >= threshold, mask)
    return float(threshold), metrics.results()


def _iou(mask: Array, truth: Array) -> float:
    """An empty view scores 1 if it stays empty, and 0 if it raises an alarm."""
    union = np.count_nonzero(mask | truth)
    return np.count_nonzero(mask & truth) / union if union else 1.0
