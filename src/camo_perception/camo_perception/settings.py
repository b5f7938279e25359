"""The detector's settings: options of `camo detect`, and parameters of the node."""

from dataclasses import dataclass

from camo_common.settings import NodeSettings, Settings, setting
from camo_perception.model_folder import PRESETS

SMALLEST_OBJECT = "Pixels across the smallest object to look for; a smaller one means more tiles"


@dataclass(frozen=True)
class ModelChoice(Settings):
    preset: str = setting("balanced", "The shipped model to run", choices=PRESETS)
    model: str = setting("", "A folder that `camo train` wrote, to run in place of a preset")
    encoder_dir: str = setting("", "A folder with the encoder's model.safetensors, in place of Hugging Face")


@dataclass(frozen=True)
class ModelSettings(ModelChoice):
    """Which model runs, and how. A change to these means loading it anew."""

    backend: str = setting("auto", "auto is TensorRT wherever it works, else the CPU", choices=("auto", "cpu"))
    precision: str = setting("auto", "auto is FP16 on a GPU, and bf16 on a CPU that has it", choices=("auto", "fp32"))
    threads: int = setting(0, "CPU threads for the model; 0 is one a core", bounds=(0, 256))


@dataclass(frozen=True)
class DetectorSettings(ModelSettings):
    threshold: float = setting(0.0, "Probability from which a pixel is object; 0 is the model's own", bounds=(0, 1))
    smallest_object: int = setting(40, SMALLEST_OBJECT, bounds=(16, 100_000))
    confirm_frames: int = setting(3, "Frames in which an object is seen before it is confirmed", bounds=(1, 1000))


@dataclass(frozen=True)
class TrapSettings(Settings):
    trap_dir: str = setting("", "Where to save the frame and mask of each confirmed detection; empty saves none")
    trap_budget_mb: float = setting(1000.0, "Megabytes past which the oldest of them are deleted", bounds=(0.1, 10**7))
    trap_interval: float = setting(10.0, "Seconds until an object still in view is saved again", bounds=(0, 86_400))


@dataclass(frozen=True)
class DetectorNodeSettings(NodeSettings, TrapSettings, DetectorSettings):
    # Large enough that a 1080p frame is searched whole.
    smallest_object: int = setting(120, SMALLEST_OBJECT, bounds=(16, 100_000))
