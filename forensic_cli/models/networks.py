"""From an architecture's description to its network."""

from forensic_cli.models.config import CueNetConfig, DNetConfig
from forensic_cli.models.cue_net import CueNet
from forensic_cli.models.d_net import DNet

Network = CueNet | DNet


def build_network(config: CueNetConfig | DNetConfig) -> Network:
    return CueNet(config) if isinstance(config, CueNetConfig) else DNet(config)
