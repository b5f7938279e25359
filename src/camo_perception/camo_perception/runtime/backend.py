"""What the detector asks of a runtime."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from camo_common.arrays import Array


class Backend(Protocol):
    description: str  # for diagnostics: runtime, device and precision

    def run(self, inputs: Iterable[Array]) -> Iterator[Array]:
        """RGB bytes at the network's size to float32 probabilities of that size. Any thread may call it."""
