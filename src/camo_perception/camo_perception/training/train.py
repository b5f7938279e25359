"""From a folder of photos and masks to a model folder."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save

from camo_common.errors import CamoError
from camo_perception.architecture import Architecture
from camo_perception.model.build import build_network, load_own_weights, own_weights
from camo_perception.model.export import export_graph
from camo_perception.model_folder import ModelFolder
from camo_perception.pairs import find_pairs
from camo_perception.pretrained import pretrained_file, sha256
from camo_perception.training.batches import DEVICE, Batches, fingerprint
from camo_perception.training.fit import fit
from camo_perception.training.recipe import Recipe
from camo_perception.training.validate import validate
from camo_perception.training.views import Views, split


def train(
    data: Sequence[Path],
    out: Path,
    start: Architecture | ModelFolder,
    recipe: Recipe,
    encoder_dir: str = "",
    work: Path | None = None,
) -> dict[str, dict[str, float]]:
    """Trains a new network or fine-tunes a model, and gives the validation measures before and after.

    Cached views and checkpoints go into `work`, which is kept, or else into a folder beside `out`
    that goes when the model is written. The same call again goes on from where a killed one was.
    """
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise CamoError(f"{out} exists already: give a new folder, so that no model is overwritten")
    architecture = start.architecture if isinstance(start, ModelFolder) else start
    training_pairs, validation_pairs = split(
        [p for folder in data for p in find_pairs(folder)], recipe.validation_share
    )
    training_views = Views(training_pairs, architecture.size, recipe)
    validation_views = Views(validation_pairs, architecture.size, replace(recipe, views_per_photo=2))
    if not training_views.with_object:
        raise CamoError("every training mask is black: paint the objects white")

    torch.manual_seed(recipe.seed)
    pretrained = pretrained_file(architecture.encoder, encoder_dir)
    network = build_network(architecture, pretrained)
    if isinstance(start, ModelFolder):
        load_own_weights(network, load_file(start.weights_file))
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]

    scratch = work or out.absolute().with_name(f"{out.absolute().name}.training")
    training, validation = (
        Batches(views, network, architecture, scratch) for views in (training_views, validation_views)
    )
    measures = {"before": validate(network, validation)[1]} if isinstance(start, ModelFolder) else {}
    fit(network, training, recipe, training.folder / f"checkpoint-{fingerprint(start, recipe)}.pt")
    threshold, measures["after"] = validate(network, validation)

    weights = {name: tensor.half().cpu().contiguous() for name, tensor in own_weights(network).items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise CamoError("training diverged: lower learning_rate in the recipe")
    has_frozen = any(not parameter.requires_grad for parameter in network.parameters())
    model = ModelFolder(out, architecture, threshold, sha256(pretrained) if has_frozen else None)
    model.save(export_graph(network, architecture.size), save(weights), measures["after"])
    if not work:
        for batches in (training, validation):
            shutil.rmtree(batches.folder)
        with suppress(OSError):  # it holds something else too
            scratch.rmdir()
    return measures
