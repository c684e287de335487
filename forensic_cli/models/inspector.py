"""The networks of the `generated` detector as one model: a judge, perhaps a tracer, and how to weigh them."""

import numpy as np
import torch
from torch import Tensor, nn

from forensic_cli.kinds import EARLY, GENERATED, ORIGINS
from forensic_cli.models.config import InspectorConfig, Thresholds
from forensic_cli.models.judge import Judge
from forensic_cli.models.tracer import TRACES, Tracer

SIGNS = (*ORIGINS, *(f"{trace} {measure}" for measure in ("mean", "peak") for trace in TRACES))
PRIORS = np.array(
    [{EARLY: -2, GENERATED: 0}.get(origin, -1.5) for origin in ORIGINS]
)  # log-odds, by how common each is


class Inspector(nn.Module):
    multiple = 1
    weighing: Tensor  # from the signs to the log-likelihood ratio of each origin
    offsets: Tensor
    trusted: Tensor  # of each origin, 1 if it was told from honest pictures of unseen sources
    scale: Tensor  # the pooled ratios that 3% and 0.3% of those honest pictures exceed

    def __init__(self, config: InspectorConfig) -> None:
        super().__init__()
        self.config = config
        self.judge, self.tracer = Judge(config.judge), Tracer(config.tracer) if config.tracer else None
        self.register_buffer("weighing", torch.zeros(len(ORIGINS), len(SIGNS)))
        self.register_buffer("offsets", torch.zeros(len(ORIGINS)))
        self.register_buffer("trusted", torch.zeros(len(ORIGINS)))
        self.register_buffer("scale", torch.tensor([-1.0, 0.0]))

    def backbone_parameters(self) -> list[nn.Parameter]:
        return self.judge.backbone_parameters()

    @property
    def weighs_traces(self) -> bool:
        return bool(self.weighing[:, len(ORIGINS) :].any())

    def weigh(self, signs: np.ndarray) -> np.ndarray:
        """From …×SIGNS, or the judge's alone, to …×ORIGINS: log-odds, and -inf for an origin that is not trusted."""
        ratios = signs @ self.weighing.numpy()[:, : signs.shape[-1]].T + self.offsets.numpy()
        return np.where(self.trusted.numpy() > 0, ratios + PRIORS, -np.inf)

    def strength(self, ratios: np.ndarray) -> float:
        """Zero where 3 in 1,000 honest pictures of unseen sources lies higher."""
        usual, rare = self.scale.tolist()
        return Thresholds(inconclusive=usual, forged=rare).log_odds(float(np.logaddexp.reduce(ratios)))
