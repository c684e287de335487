"""The network and the objective that a run begins with."""

import torch

from forensic_cli.errors import UsageError
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.cue_net import CueNet
from forensic_cli.models.d_net import DNet
from forensic_cli.models.dino import DinoEncoder
from forensic_cli.models.networks import Network, build_network
from forensic_cli.models.pretrained import load_pretrained_encoder
from forensic_cli.models.shipped import locate_model
from forensic_cli.training.distillation import ReDts, UniformDistillation
from forensic_cli.training.objective import Supervision
from forensic_cli.training.processes import Processes
from forensic_cli.training.settings import DistillationSettings, TrainingSettings
from forensic_cli.training.teachers import Teacher


def starting_network(settings: TrainingSettings) -> Network:
    torch.manual_seed(settings.seed)
    network = (
        load_checkpoint(locate_model(settings.init)).network
        if settings.init
        else build_network(settings.architecture())
    )
    if isinstance(network, DNet) or not (settings.init or settings.pretrained):
        return network  # freezing an encoder that knows nothing would leave it so
    if not settings.init:
        load_pretrained_encoder(network, settings.encoder_weights)
    if isinstance(network.encoder, DinoEncoder) and settings.adapter_rank:
        network.encoder.add_adapters(settings.adapter_rank)
    return network


def starting_objective(settings: TrainingSettings, network: Network, steps: int, processes: Processes) -> Supervision:
    if isinstance(network, CueNet) and (settings.dice_weight, settings.edited_weight) != (0, 1):
        raise UsageError(f"--dice-weight and --edited-weight are settings of D-Net, and {settings.init} is a Cue-Net")
    if not isinstance(settings, DistillationSettings) or not settings.teacher:
        return Supervision(network, settings)
    teachers = [Teacher(model, processes.device) for model in settings.teacher]
    if settings.strategy == "uniform":
        return UniformDistillation(network, teachers, settings)
    return ReDts(network, teachers, settings, steps, processes)
