"""Compares probability maps with true masks: MAE, S, mean F and mean E, and false alarms on empty frames.

S is the structure measure (Fan et al., ICCV 2017) and E the enhanced-alignment measure (Fan et al., IJCAI 2018).
The tests hold all four to PySODMetrics, whose version pins keep it from being a dependency.
"""

from itertools import product

import numpy as np

from camo_common.arrays import Array

LEVELS = 256  # mean F and mean E are over this many thresholds
BETA_SQUARED = 0.3  # F favours precision, as is the field's custom


class Metrics:
    """Maps are never stretched to [0, 1]: that would invent an object in every empty frame."""

    def __init__(self) -> None:
        self._frames: list[dict[str, float]] = []
        self._alarms: list[bool] = []

    def add(self, probability: Array, mask: Array, truth: Array) -> float:
        """Returns the frame's S-measure, which on an empty frame is one less the mean probability."""
        if not truth.any():
            self._alarms.append(bool(mask.any()))
            return 1 - float(probability.mean())
        confusion = _confusion_by_threshold(probability, truth)
        self._frames.append(
            {
                "mae": float(np.abs(probability - truth).mean()),
                "s": _structure_measure(probability, truth),
                "f": _mean_f_measure(confusion),
                "e": _mean_enhanced_alignment(confusion),
            }
        )
        return self._frames[-1]["s"]

    def results(self) -> dict[str, float]:
        """MAE, S, and mean F and E over the frames with an object; alarms over those without."""
        results: dict[str, float] = {}
        if self._frames:
            results["frames"] = len(self._frames)
            results |= {name: float(np.mean([frame[name] for frame in self._frames])) for name in self._frames[0]}
        if self._alarms:
            results |= {
                "empty_frames": len(self._alarms),
                "alarms": sum(self._alarms),
                "alarm_share": float(np.mean(self._alarms)),
            }
        return {name: round(value, 4) for name, value in results.items()}


def _confusion_by_threshold(probability: Array, truth: Array) -> Array:
    """Counts of pixels, by whether they are marked, whether they are true, and the threshold."""
    levels = (probability * (LEVELS - 1)).astype(np.intp)
    histograms = np.bincount((levels + LEVELS * truth).ravel(), minlength=2 * LEVELS).reshape(2, LEVELS)
    unmarked = histograms.cumsum(axis=1) - histograms
    return np.array([unmarked, histograms.sum(axis=1, keepdims=True) - unmarked], float)


def _mean_f_measure(confusion: Array) -> float:
    hits, marked, true = confusion[1, 1], confusion[1].sum(axis=0), confusion[:, 1].sum(axis=0)
    return float(np.mean((1 + BETA_SQUARED) * hits / (BETA_SQUARED * true + marked)))


def _mean_enhanced_alignment(confusion: Array) -> float:
    pixels = confusion[..., 0].sum()
    marked_share, true_share = confusion[1].sum(axis=0) / pixels, confusion[:, 1, 0].sum() / pixels
    if true_share == 1:
        total = confusion[1, 1]
    else:
        marked, true = np.arange(2)[:, None, None] - marked_share, np.arange(2)[:, None] - true_share
        alignment = 2 * marked * true / (marked**2 + true**2)
        total = (confusion * (1 + alignment) ** 2 / 4).sum(axis=(0, 1))
    return float(total.mean() / max(pixels - 1, 1))  # one less, as in all published figures


def _structure_measure(probability: Array, truth: Array) -> float:
    if truth.all():
        return float(probability.mean())
    by_object = sum(_uniformity(part) * part.size for part in (probability[truth], 1 - probability[~truth]))
    row, column = (round(places.mean()) + 1 for places in np.nonzero(truth))
    quadrants = product((slice(row), slice(row, None)), (slice(column), slice(column, None)))
    by_region = sum(_similarity(probability[q], truth[q]) * truth[q].size for q in quadrants if truth[q].size)
    return max(0.0, (by_object + by_region) / (2 * truth.size))


def _uniformity(values: Array) -> float:
    """1 if all are 1."""
    spread = values.std(ddof=1) if values.size > 1 else 0
    return float(2 * values.mean() / (values.mean() ** 2 + 1 + spread))


def _similarity(one: Array, other: Array) -> float:
    """SSIM, without its stabilising constants."""
    mean, other_mean = one.mean(), other.mean()
    agreement = 4 * mean * other_mean * np.mean((one - mean) * (other - other_mean))
    scale = (mean**2 + other_mean**2) * (one.var() + other.var())
    return float(agreement / scale) if scale else 1.0
