"""From an architecture to a network, and between a network and the weights that a model folder holds."""

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from camo_perception.architecture import Architecture
from camo_perception.model.codcef import Codcef
from camo_perception.model.dinov2_encoder import Dinov2Encoder
from camo_perception.model.encoder import Encoder
from camo_perception.model.resnet_encoder import ResnetEncoder

DINOV2_WIDTHS = {"facebook/dinov2-small": 384, "facebook/dinov2-base": 768}


def build_network(architecture: Architecture, pretrained: Path | None) -> Codcef:
    """`pretrained` is the encoder's published safetensors file; without it the encoder is random."""
    encoder: Encoder
    if architecture.encoder in DINOV2_WIDTHS:
        encoder = Dinov2Encoder(DINOV2_WIDTHS[architecture.encoder], architecture.layers, architecture.tuned_blocks)
    else:
        encoder = ResnetEncoder()
    if pretrained:
        encoder.load_pretrained(load_file(pretrained))
    return Codcef(encoder, architecture)


def own_weights(network: Codcef) -> dict[str, Tensor]:
    """All that training changes."""
    frozen = {name for name, parameter in network.named_parameters() if not parameter.requires_grad}
    return {
        name: tensor
        for name, tensor in network.state_dict().items()
        if tensor.is_floating_point() and name not in frozen
    }


def load_own_weights(network: Codcef, weights: dict[str, Tensor]) -> None:
    network.load_state_dict(network.state_dict() | {name: weights[name] for name in own_weights(network)})
