"""Joins a model's graph, its weights and its pretrained encoder into one cached ONNX file."""

import hashlib
import os
from pathlib import Path

import numpy as np

from camo_common.errors import CamoError
from camo_common.files import write_atomically
from camo_perception.model_folder import BACKBONE_PREFIX, ModelFolder
from camo_perception.pretrained import pretrained_file, sha256


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "camo"


def prepared_file(model: ModelFolder) -> Path:
    identity = f"{sha256(model.graph_file)} {sha256(model.weights_file)} {model.encoder_sha256}"
    return cache_folder() / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.onnx"


def prepare(model: ModelFolder, encoder_dir: str = "") -> Path:
    """The model's ONNX file. Only the first call needs the encoder, and so perhaps a network."""
    file = prepared_file(model)
    if not file.exists():
        joined = _join(model, encoder_dir)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, joined)
    return file


def _join(model: ModelFolder, encoder_dir: str) -> bytes:
    import onnx  # slow to import, and a prepared model does not need it
    from google.protobuf.message import DecodeError
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    tensors = {}
    if model.encoder_sha256:
        name = model.architecture.encoder
        pretrained = pretrained_file(name, encoder_dir)
        if sha256(pretrained) != model.encoder_sha256:
            raise CamoError(f"{pretrained} is not the {name} that the model was trained over: download it again")
        tensors = {BACKBONE_PREFIX + name: tensor for name, tensor in load_file(pretrained).items()}
    try:
        tensors |= load_file(model.weights_file)
        joined = onnx.load_model_from_string(model.graph_file.read_bytes())
        for weight in joined.graph.input[1:]:
            tensor = tensors[weight.name].astype(np.float32)
            joined.graph.initializer.append(onnx.numpy_helper.from_array(tensor, weight.name))
    except (SafetensorError, DecodeError, KeyError) as error:
        raise CamoError(f"the model in {model.path} is damaged ({error!r}): copy it again") from error
    del joined.graph.input[1:]
    return joined.SerializeToString()
