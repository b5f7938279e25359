"""What CODCEF asks of an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from camo_perception.model.low_rank import UPDATE_PREFIX


class Encoder(nn.Module, ABC):
    """Turns an image into the paper's basic features bf1 to bf5.

    bf1 and bf2 have one size; bf3, bf4 and bf5 each have about half the size of the one before.
    """

    channels: tuple[int, int, int, int, int]
    # The pretrained part. A model folder omits those of its parameters that take no gradient.
    backbone: nn.Module

    def load_pretrained(self, tensors: dict[str, Tensor]) -> None:
        state = self.backbone.state_dict()
        self.backbone.load_state_dict(state | {name: tensors[name] for name in state if UPDATE_PREFIX not in name})

    @abstractmethod
    def frozen_part(self, image: Tensor) -> list[Tensor]:
        """The work that no training step changes, so that training can cache it."""

    @abstractmethod
    def forward(self, image: Tensor, frozen: Sequence[Tensor]) -> list[Tensor]:
        """The five basic features."""

    @abstractmethod
    def new_last_stages(self) -> nn.ModuleList:
        """Two stages for ADC alone, which take a feature shaped as bf3 to the shapes of bf4 and bf5."""
