"""The optimisation loop, which goes on from its last checkpoint after a kill."""

import io
import logging
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from camo_common.files import write_atomically
from camo_common.progress import progress
from camo_perception.model.build import load_own_weights, own_weights
from camo_perception.model.codcef import Codcef
from camo_perception.model.layers import resize_like
from camo_perception.model.loss import ppf_loss
from camo_perception.model_folder import BACKBONE_PREFIX
from camo_perception.training.batches import DEVICE, Batches, reduced_precision
from camo_perception.training.recipe import Recipe

CHECKPOINT_SECONDS = 20
WARM_UP_SHARE = 0.05
EDGE_WINDOW = 15  # the paper's 31 pixels, on a truth of half the size
log = logging.getLogger(__name__)


def fit(network: Codcef, batches: Batches, recipe: Recipe, checkpoint: Path) -> None:
    rng = np.random.default_rng(recipe.seed)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(recipe.epochs)])
    steps = max(1, len(order) // recipe.batch)
    optimiser = _optimiser(network, recipe)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        load_own_weights(network, saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
        log.info("Going on from step %d of %d", done, steps)

    network.train()
    saved_at = time.monotonic()
    recent_losses: list[float] = []
    bar = progress(range(done, steps), "Training", steps, done)
    for step in bar:
        torch.manual_seed(recipe.seed + step)  # dropout, the same after a resume
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * _schedule((step + 0.5) / steps)
        pixels, frozen, truth = batches.read(order[step * recipe.batch :][: recipe.batch].tolist())
        with reduced_precision():
            outputs = network(pixels, frozen)
        if recipe.loss == "ppf":
            loss = ppf_loss(outputs, truth, EDGE_WINDOW)
        else:
            logits = torch.stack([resize_like(output.float(), truth) for output in outputs])
            loss = functional.binary_cross_entropy_with_logits(logits, truth.expand_as(logits)) * len(outputs)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()

        recent_losses = [*recent_losses[-49:], loss.item()]
        bar.set_postfix(loss=f"{np.mean(recent_losses):.3f}", refresh=False)
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS or step + 1 == steps:
            state = io.BytesIO()
            torch.save({"weights": own_weights(network), "optimiser": optimiser.state_dict(), "step": step + 1}, state)
            write_atomically(checkpoint, state.getvalue())
            saved_at = time.monotonic()


def _optimiser(network: Codcef, recipe: Recipe) -> torch.optim.Optimizer:
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    groups = [
        {
            "params": [
                parameter for name, parameter in trained.items() if name.startswith(BACKBONE_PREFIX) == pretrained
            ],
            "peak": recipe.learning_rate * (recipe.backbone_rate if pretrained else 1),
        }
        for pretrained in (False, True)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)


def _schedule(share_done: float) -> float:
    """Linearly up, then linearly down to zero."""
    return min(share_done / WARM_UP_SHARE, (1 - share_done) / (1 - WARM_UP_SHARE))
