"""A trained model on disk: a preset, or what `camo train` wrote. docs/training.md gives the format."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from camo_common.errors import CamoError
from camo_common.files import write_atomically
from camo_perception.architecture import Architecture

FORMAT_VERSION = 1
PRESETS = ("fast", "balanced", "accurate")
PRESETS_FOLDER = Path(__file__).with_name("presets")
# Graph inputs with this prefix that the weights file lacks come from the pretrained encoder's file.
BACKBONE_PREFIX = "encoder.backbone."


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    architecture: Architecture
    threshold: float
    # Of the pretrained file that the weights were trained over. None if they include the encoder.
    encoder_sha256: str | None

    @property
    def graph_file(self) -> Path:
        return self.path / "graph.onnx"

    @property
    def weights_file(self) -> Path:
        return self.path / "weights.safetensors"

    @classmethod
    def open(cls, model: str | Path) -> "ModelFolder":
        """Takes a preset's name or a folder."""
        path = PRESETS_FOLDER / model if model in PRESETS else Path(model).expanduser()
        if not (path / "model.json").is_file():
            raise CamoError(f"{model} is no model: give {', '.join(PRESETS)} or a folder that `camo train` wrote")
        try:
            card = json.loads((path / "model.json").read_bytes())
            if card["format_version"] > FORMAT_VERSION:
                raise CamoError(f"{model} has model format {card['format_version']}: update camo to open it")
            architecture = Architecture.from_dict(card["architecture"])
            return cls(path, architecture, float(card["threshold"]), card["encoder_sha256"])
        except (ValueError, KeyError, TypeError) as error:
            raise CamoError(f"{path / 'model.json'} is damaged ({error!r}): copy the model again") from error

    def save(self, graph: bytes, weights: bytes, validation: dict[str, float]) -> None:
        card = {
            "format_version": FORMAT_VERSION,
            "architecture": asdict(self.architecture),
            "threshold": self.threshold,
            "encoder_sha256": self.encoder_sha256,
            "validation": validation,
        }
        self.path.mkdir(parents=True, exist_ok=True)
        write_atomically(self.graph_file, graph)
        write_atomically(self.weights_file, weights)
        write_atomically(self.path / "model.json", json.dumps(card, indent=2).encode() + b"\n")
