"""The choices that make one CODCEF network differ from another."""

from dataclasses import dataclass

from camo_common.errors import CamoError
from camo_common.settings import Settings, setting

ENCODERS = ("facebook/dinov2-small", "facebook/dinov2-base", "microsoft/resnet-50")


@dataclass(frozen=True)
class Architecture(Settings):
    encoder: str = setting(ENCODERS[0], "The pretrained encoder's name on Hugging Face", choices=ENCODERS)
    layers: tuple[int, ...] = setting((6, 9, 12), "The DINOv2 blocks to read; later ones are dropped")
    tuned_blocks: int = setting(0, "How many last DINOv2 blocks get low-rank updates", bounds=(0, 12))
    size: int = setting(336, "Side of the network's square input, in pixels", bounds=(56, 1036))
    width: int = setting(32, "Channels of the decoder", bounds=(4, 256))
    adc: bool = setting(True, "Whether ADC follows WAC")
    receptive_fields: bool = setting(True, "RF blocks, or 1x1 convolutions in their place")
    feedback: bool = setting(True, "FPD, or a plain partial decoder in its place")
    edges: bool = setting(True, "Whether a shallow branch refines the outline at a quarter of the input size")
    second_look: float = setting(0.0, "A find in up to this share of the frame gets a closer look", bounds=(0, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.layers or list(self.layers) != sorted(set(self.layers) & set(range(1, 13))):
            raise CamoError(f"layers is {list(self.layers)}: give rising numbers from 1 to 12")
        if self.tuned_blocks > self.layers[-1]:
            raise CamoError(f"tuned_blocks is {self.tuned_blocks}: give at most the last of the layers")
