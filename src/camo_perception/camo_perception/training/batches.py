"""Views as tensors, with the frozen part of the encoder run once for each and kept on disk."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from camo_common.files import write_atomically
from camo_common.progress import progress
from camo_perception.architecture import Architecture
from camo_perception.model.codcef import Codcef
from camo_perception.training.views import Views

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def reduced_precision() -> torch.autocast:
    """bf16 where the hardware has it. Elsewhere it would be emulated, and slower than fp32."""
    on_gpu = DEVICE.type == "cuda"
    native = torch.cuda.is_bf16_supported(False) if on_gpu else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class Batches:
    def __init__(self, views: Views, network: Codcef, architecture: Architecture, work: Path) -> None:
        self.views = views
        recipe = views.recipe
        files = [(file.name, file.stat().st_mtime_ns) for pair in views.pairs for file in (pair.image, pair.mask)]
        # Runs that differ only in their decoder or their schedule share a cache.
        self.folder = work / fingerprint(
            files,
            (recipe.views_per_photo, recipe.pasted_share, recipe.empty_share, recipe.seed),
            (architecture.encoder, architecture.size, architecture.layers, architecture.tuned_blocks),
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        self._fill(network)

    def __len__(self) -> int:
        return len(self.views)

    def read(self, indices: Sequence[int]) -> tuple[Tensor, list[Tensor], Tensor]:
        """Pixels, the frozen part's output and the truth."""
        examples = [load(self._file(index).read_bytes()) for index in indices]
        batch = {name: torch.stack([example[name] for example in examples]).to(DEVICE) for name in examples[0]}
        pixels, truth = batch.pop("pixels"), batch.pop("truth")
        return pixels, [batch[name].float() for name in sorted(batch)], truth[:, None] / 255

    def _file(self, index: int) -> Path:
        return self.folder / f"{index}.safetensors"

    @torch.no_grad()
    def _fill(self, network: Codcef) -> None:
        missing = [index for index in range(len(self)) if not self._file(index).exists()]
        step = self.views.recipe.batch
        for start in progress(range(0, len(missing), step), "Encoding views"):
            indices = missing[start : start + step]
            pixels, truth = (
                torch.from_numpy(np.stack(part)) for part in zip(*(self.views[i] for i in indices), strict=True)
            )
            with reduced_precision():
                frozen = network.frozen_part(pixels.to(DEVICE))
            batch = {"pixels": pixels, "truth": truth}
            batch |= {f"frozen_{number:02}": part.bfloat16().cpu() for number, part in enumerate(frozen)}
            for row, index in enumerate(indices):
                write_atomically(
                    self._file(index), save({name: part[row].contiguous() for name, part in batch.items()})
                )
