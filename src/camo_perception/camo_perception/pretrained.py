"""Finds a pretrained encoder's weights."""

import hashlib
import logging
import os
from pathlib import Path

from camo_common.errors import CamoError

WEIGHTS_FILE = "model.safetensors"
log = logging.getLogger(__name__)


def pretrained_file(name: str, folder: str = "") -> Path:
    """The file in `folder` if one is named, else from Hugging Face's cache, else downloaded into it."""
    if folder:
        file = Path(folder).expanduser() / WEIGHTS_FILE
        if not file.is_file():
            raise CamoError(f"{file} does not exist: put the {WEIGHTS_FILE} of {name} there")
        return file

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read at import
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(name, WEIGHTS_FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        file = Path(huggingface_hub.hf_hub_download(name, WEIGHTS_FILE, token=False))
    except Exception as error:  # the HTTP client, and so its exceptions, differ between releases
        raise CamoError(
            f"cannot download {name} from huggingface.co ({type(error).__name__}): "
            f"run `camo prepare` with a network, or give --encoder-dir a folder with its {WEIGHTS_FILE}"
        ) from error
    log.info("Downloaded the encoder %s from huggingface.co; later runs need no network", name)
    return file


def sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
