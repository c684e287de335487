"""The network that a run begins with."""

import torch

from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.cue_net import CueNet
from forensic_cli.models.dino import DinoEncoder
from forensic_cli.models.pretrained import load_pretrained_encoder
from forensic_cli.models.shipped import locate_model
from forensic_cli.training.settings import TrainingSettings


def starting_network(settings: TrainingSettings) -> CueNet:
    torch.manual_seed(settings.seed)
    if settings.init:
        network = load_checkpoint(locate_model(settings.init)).network
    else:
        network = CueNet(settings.architecture)
        if settings.pretrained:
            load_pretrained_encoder(network, settings.encoder_weights)
    # Freezing an encoder that knows nothing would leave it so.
    if isinstance(network.encoder, DinoEncoder) and settings.adapter_rank and (settings.init or settings.pretrained):
        network.encoder.add_adapters(settings.adapter_rank)
    return network
