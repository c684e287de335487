"""The judge, which says from a whole picture's look whether a generator made it: a head for each origin."""

import torch
from torch import Tensor, nn

from forensic_cli.kinds import ORIGINS
from forensic_cli.models.config import JudgeConfig
from forensic_cli.models.layers import Output
from forensic_cli.models.siglip import SiglipEncoder


class Judge(nn.Module):
    multiple = 1
    centre: Tensor

    def __init__(self, config: JudgeConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = SiglipEncoder(config)
        self.register_buffer("centre", torch.zeros(self.encoder.size))
        self.heads = nn.Parameter(torch.zeros(len(ORIGINS), self.encoder.size))
        self.offsets = nn.Parameter(torch.zeros(len(ORIGINS)))

    def backbone_parameters(self) -> list[nn.Parameter]:
        return list(self.encoder.parameters())

    def logits(self, features: Tensor) -> Tensor:
        """B×size to B×4, in the order of ORIGINS. Not a matrix product, which would be made in half precision."""
        return ((features - self.centre)[:, None] * self.heads).sum(2) + self.offsets

    def forward(self, pictures: Tensor) -> Output:
        """`pictures` are squares of the encoder's side. The kind is the origin, and the mask one place."""
        features = self.encoder(pictures)
        logits = self.logits(features)
        image = logits.logsumexp(1)
        return Output(image[:, None, None, None], image, None, logits[..., None, None], features.detach())
