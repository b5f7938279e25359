"""Pictures on which a new engine must agree with the CPU."""

import cv2
import numpy as np

from camo_common.arrays import Array

TOLERANCE = 0.1  # of the mean difference in logits
CERTAIN = 1e-3  # nearer than this to 0 or 1, a GPU's quick sigmoid may be inexact, and no mask depends on it


def probe_pictures(size: int) -> list[Array]:
    """A spotted body on mottled ground, and the extremes that drive activations highest."""
    rng = np.random.default_rng(0)

    def mottled(blobs: int, colour: tuple[int, int, int]) -> Array:
        pattern = cv2.resize(rng.normal(1, 0.25, (blobs, blobs)), (size, size), interpolation=cv2.INTER_CUBIC)
        return cv2.convertScaleAbs(pattern[..., None] * colour)

    body = cv2.ellipse(np.zeros((size, size), np.uint8), ((size / 2, size / 2), (size / 2, size / 4), 30), 1, -1)
    scene = np.where(body[..., None], mottled(size // 12, (140, 110, 70)), mottled(size // 3, (100, 120, 60)))
    return [scene, rng.integers(0, 256, scene.shape, np.uint8), np.zeros_like(scene), np.full_like(scene, 255)]


def disagreement(found: list[Array], expected: list[Array]) -> str:
    """Empty if the probabilities agree."""
    if not np.isfinite(found).all():
        return "gave NaN"
    one, other = (np.log(p / (1 - p)) for p in np.clip(np.array([found, expected], float), CERTAIN, 1 - CERTAIN))
    worst = np.abs(one - other).mean(axis=(1, 2)).max()
    return f"differed from the CPU by {worst:.2f} in its logits" if worst > TOLERANCE else ""
