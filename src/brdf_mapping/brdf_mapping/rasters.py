"""The map's layers. They live on disk and are read in parts, so that memory does not grow with the area."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp

from brdf_mapping.cell_values import NOT_JUDGED
from brdf_mapping.grid import Grid, Window
from brdf_mapping.site import Site
from camo_common.arrays import Array

CACHE_BYTES = 32 * 2**20  # GDAL would take a twentieth of the computer's memory
NODATA = {
    "mask": NOT_JUDGED,
    "clusters": 0,
    "coverage": 0,
    **dict.fromkeys(("score", "detectable", "coefficients", "height", "greys"), np.nan),
}


class Rasters(ExitStack):
    """Use it in a `with` block. Arrays are by row and column first."""

    def __init__(self, folder: Path, grid: Grid, site: Site) -> None:
        super().__init__()
        self._folder, self._grid, self._site = folder, grid, site
        self._files: dict[str, Any] = {}
        self.enter_context(rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES))

    def write(self, name: str, window: Window, layer: Array) -> None:
        bands = np.moveaxis(layer.reshape(*layer.shape[:2], -1), 2, 0)
        if name not in self._files:
            self._files[name] = self.enter_context(self._create(name, bands))
        self._files[name].write(bands, window=_as_gdals(window))

    def read(self, name: str, window: Window) -> Array:
        return _by_row(self._files[name].read(window=_as_gdals(window)))

    def overview(self, name: str, longest_side: int) -> Array:
        return overview(self._files[name], longest_side)

    def export(self, name: str, band_names: Sequence[str], folder: Path) -> None:
        """As a Cloud-Optimized GeoTIFF."""
        file = self._files[name]
        file.descriptions = tuple(band_names)
        if "alpha" in band_names:
            file.colorinterp = [ColorInterp[band] for band in band_names]
        packing = {"compress": "deflate", "level": 1, "overview_resampling": "nearest", "bigtiff": "if_safer"}
        rasterio.shutil.copy(file, folder / f"{name}.tif", driver="COG", **packing)

    def _create(self, name: str, bands: Array) -> Any:
        grid, (east, north) = self._grid, self._site.origin
        return rasterio.open(
            self._folder / f"{name}.tif",
            "w+",
            "GTiff",
            *grid.shape[::-1],
            count=len(bands),
            dtype=bands.dtype,
            nodata=NODATA.get(name),
            crs=self._site.crs,
            transform=rasterio.Affine(grid.cell, 0, east + grid.west, 0, -grid.cell, north + grid.north),
            tiled=True,
            sparse_ok=True,
            interleave="band",
        )


def overview(file: Any, longest_side: int) -> Array:
    """A whole GeoTIFF, with cells left out if it is larger than that."""
    scale = min(1, longest_side / max(file.shape))
    return _by_row(file.read(out_shape=tuple(max(1, round(scale * length)) for length in file.shape)))


def _as_gdals(window: Window) -> tuple[tuple[int, int], ...]:
    return tuple((span.start, span.stop) for span in window)


def _by_row(bands: Array) -> Array:
    return bands[0] if len(bands) == 1 else np.ascontiguousarray(np.moveaxis(bands, 0, 2))
