"""A built and checked engine on disk. It is a zip file, whose checksums tell damage."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from camo_common.files import write_atomically


def engine_path(onnx_file: Path, tensorrt_version: str, gpu: str, precision: str) -> Path:
    """An engine fits one model, one TensorRT and one GPU. `precision` is the setting."""
    name = re.sub(r"[^\w.]+", "-", f"{onnx_file.stem} {tensorrt_version} {gpu} {precision}")
    return onnx_file.with_name("tensorrt") / f"{name}.engine"


@dataclass(frozen=True)
class Engine:
    plan: bytes
    precision: str
    note: str = ""  # why it is not FP16

    @classmethod
    def read(cls, path: Path) -> "Engine | None":
        """None if it is missing or damaged."""
        try:
            with zipfile.ZipFile(path) as file:
                return cls(file.read("plan"), **json.loads(file.read("about.json")))
        except (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile):
            return None

    def write(self, path: Path) -> None:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
            file.writestr("plan", self.plan)
            file.writestr("about.json", json.dumps({"precision": self.precision, "note": self.note}))
        write_atomically(path, content.getvalue())
