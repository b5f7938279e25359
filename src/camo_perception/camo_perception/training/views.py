"""The training examples that a recipe draws from a set of photos."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from camo_common.arrays import Bgr
from camo_common.errors import CamoError
from camo_common.pictures import resized
from camo_common.progress import progress
from camo_perception.pairs import Pair
from camo_perception.training import augment
from camo_perception.training.augment import View
from camo_perception.training.recipe import Recipe

FEWEST_PHOTOS = 4


def split(pairs: Sequence[Pair], validation_share: float) -> tuple[list[Pair], list[Pair]]:
    """Training and validation photos, by a hash of the name: the same whatever the order or the seed."""
    if len(pairs) < FEWEST_PHOTOS:
        raise CamoError(f"{len(pairs)} photos are too few to train and validate on: give {FEWEST_PHOTOS} or more")
    shuffled = sorted(pairs, key=lambda pair: hashlib.sha256(pair.image.stem.encode()).digest())
    held_out = max(1, round(len(pairs) * validation_share))
    return shuffled[held_out:], shuffled[:held_out]


@lru_cache(maxsize=4)
def _read(pair: Pair) -> View:
    image, mask = pair.read()
    return image, mask.astype(np.uint8) * 255


class Views:
    """Views of each photo, then pasted ones, then empty ones. A view depends on its index alone."""

    def __init__(self, pairs: Sequence[Pair], size: int, recipe: Recipe) -> None:
        self.pairs, self.size, self.recipe = pairs, size, recipe
        # Reading every pair now names a bad one before the long work starts.
        has_object = {pair: _read(pair)[1].any() for pair in progress(pairs, "Checking photos")}
        self.with_object = [pair for pair in pairs if has_object[pair]]
        self.empty = [pair for pair in pairs if not has_object[pair]]
        self.of_photos = len(pairs) * recipe.views_per_photo
        self.pasted = round(self.of_photos * recipe.pasted_share) if self.with_object else 0

    def __len__(self) -> int:
        return self.of_photos + self.pasted + round(self.of_photos * self.recipe.empty_share)

    def __getitem__(self, index: int) -> View:
        """RGB pixels, and the true mask at half their size, which is fine enough for the loss."""
        image, mask = self._view(index, np.random.default_rng([self.recipe.seed, index]))
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB), resized(mask, self.size // 2, self.size // 2)

    def _view(self, index: int, rng: Generator) -> View:
        size = self.size
        if index < self.of_photos:
            number, repeat = divmod(index, self.recipe.views_per_photo)
            image, mask = _read(self.pairs[number])
            if repeat == 0:
                return resized(image, size, size), resized(mask, size, size)
            view = augment.random_crop(image, mask, size, rng)
        else:
            view = self._ground(rng), np.zeros((size, size), np.uint8)
            if index < self.of_photos + self.pasted:
                for _ in range(rng.integers(1, 4)):
                    view = augment.paste_small(view, *_any_of(self.with_object, rng), rng)
            elif rng.random() < 0.2:
                return augment.broken_frame(_any_of(self.pairs, rng)[0], size, rng), view[1]
        return augment.recolour(view[0], rng), view[1]

    def _ground(self, rng: Generator) -> Bgr:
        if self.empty and rng.random() < 0.5:
            return augment.random_crop(*_any_of(self.empty, rng), self.size, rng)[0]
        for _ in range(8):
            image, mask = _any_of(self.pairs, rng)
            if (ground := augment.bare_background(image, mask, self.size, rng)) is not None:
                return ground
        return augment.broken_frame(image, self.size, rng)


def _any_of(pairs: Sequence[Pair], rng: Generator) -> View:
    return _read(pairs[int(rng.integers(len(pairs)))])
