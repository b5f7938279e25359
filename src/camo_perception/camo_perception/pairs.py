"""Folders of photos with true masks, as people save them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from camo_common.arrays import Array, Bgr
from camo_common.errors import CamoError
from camo_common.pictures import is_picture, open_header, read_picture, reading, visible_files

IMAGE_FOLDERS = ("images", "imgs", "image")
MASK_FOLDERS = ("masks", "gt", "gt_object", "labels")
# A lossless mask with no more values than this holds labels; one with more has soft edges.
MOST_LABELS = 32


@dataclass(frozen=True)
class Pair:
    image: Path
    mask: Path

    def read(self) -> tuple[Bgr, Array]:
        image, mask = read_picture(self.image), read_mask(self.mask)
        if mask.shape != image.shape[:2]:
            raise CamoError(
                f"{self.mask} is {mask.shape[1]}x{mask.shape[0]} but {self.image} is "
                f"{image.shape[1]}x{image.shape[0]}: save the mask at its photo's size"
            )
        if mask[[0, -1]].all() and mask[:, [0, -1]].all():
            raise CamoError(f"{self.mask} is object all around its border: make the ground black, and the object white")
        return image, mask


def find_pairs(folder: Path) -> list[Pair]:
    """From `folder/images` and `folder/masks` (or `Imgs` and `GT`), and from such folders below it."""
    if not folder.is_dir():
        raise CamoError(f"{folder} is not a folder")
    pairs = _pairs_below(folder)
    if not pairs:
        raise CamoError(f"{folder} has no photos with masks: put them in images/ and masks/, under the same names")
    return pairs


def _pairs_below(folder: Path) -> list[Pair]:
    folders = {path.name.lower(): path for path in visible_files(folder) if path.is_dir()}
    images, masks = (next((folders[n] for n in names if n in folders), None) for names in (IMAGE_FOLDERS, MASK_FOLDERS))
    if not (images and masks):
        return [pair for child in folders.values() for pair in _pairs_below(child)]
    image_files, mask_files = pictures_by_stem(images), pictures_by_stem(masks)
    if missing := [image for stem, image in image_files.items() if stem not in mask_files]:
        raise CamoError(
            f"{missing[0]} has no mask in {masks} ({len(missing)} in all); a black one means 'nothing here'"
        )
    return [Pair(image, mask_files[stem]) for stem, image in image_files.items()]


def pictures_by_stem(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in filter(is_picture, visible_files(folder)):
        if found.setdefault(path.stem, path) != path:
            raise CamoError(f"{found[path.stem]} and {path} share a name: keep one")
    return found


def read_mask(path: Path) -> Array:
    """True where the file is neither black nor transparent."""
    with reading(path):
        picture = open_header(path.read_bytes())
        level = _levels(ImageOps.exif_transpose(picture))
    values = np.flatnonzero(np.bincount(level.astype(np.uint16).ravel()))
    was_lossy = picture.format == "JPEG" or np.count_nonzero((values >= 240) & (values <= 255)) > 3
    return level > (level.max() / 2 if was_lossy or len(values) > MOST_LABELS else 0)


def _levels(picture: Image.Image) -> Array:
    if picture.mode in ("L", "I", "I;16", "F"):
        return np.asarray(picture)
    rgba = np.asarray(picture.convert("RGBA"))
    colour, alpha = rgba[..., :3].max(axis=2), rgba[..., 3]
    if alpha.min() < 128:  # painted on a layer, perhaps in black
        return np.minimum(colour, alpha) if colour[alpha >= 128].any() else alpha
    on_black = colour.any() and not colour.all()
    return np.asarray(picture) if picture.mode == "P" and not on_black else colour  # a palette's first is the ground
