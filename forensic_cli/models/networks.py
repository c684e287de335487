"""From an architecture's description to its network."""

from forensic_cli.models.config import Architecture, CueNetConfig, DNetConfig
from forensic_cli.models.cue_net import CueNet
from forensic_cli.models.d_net import DNet
from forensic_cli.models.scout import Scout

Network = CueNet | DNet | Scout


def build_network(config: Architecture) -> Network:
    if isinstance(config, CueNetConfig):
        return CueNet(config)
    return DNet(config) if isinstance(config, DNetConfig) else Scout(config)
