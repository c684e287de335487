"""A network with all that changes as it learns: optimiser state and the running average of its weights."""

import copy
from collections import defaultdict
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from forensic_cli.models.adapters import learnt_weights
from forensic_cli.models.device import mixed_precision
from forensic_cli.models.networks import Network
from forensic_cli.training.int8 import compile_in_int8
from forensic_cli.training.settings import LearningSettings

WARM_UP_STEPS = 100
COOL_DOWN_SHARE = 0.6


def learning_rate_factor(step: int, steps: int) -> float:
    """Rises, holds, then falls in a straight line to nearly zero. `step` counts from 1."""
    return min(1, step / min(WARM_UP_STEPS, steps / 10), (steps - step + 1) / (COOL_DOWN_SHARE * steps))


class Learner:
    def __init__(self, network: Network, settings: LearningSettings, steps: int, device: torch.device) -> None:
        self.settings, self.steps = settings, steps
        self.network = network.to(device).train()
        if device.type != "mps":
            network.to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(network).eval()
        self.optimiser = _optimiser(network, settings)
        self.scaler = torch.GradScaler(enabled=mixed_precision(device).fast_dtype == torch.float16)

    def use_int8(self, pictures: Tensor) -> None:
        """The average, which is what is validated and saved, keeps its exact weights."""
        compile_in_int8(self.network.eval(), lambda: self.network(pictures))
        self.network.train()

    def learn(self, loss: Tensor, step: int) -> None:
        self.network.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        factor = learning_rate_factor(step, self.steps) if self.settings.schedule == "decay" else 1
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * factor
        self.scaler.step(self.optimiser)
        self.scaler.update()
        torch._foreach_lerp_(*self._averaged, 1 - min(self.settings.averaging, (step - 1) / (step + 9)))

    def is_finite(self) -> bool:
        return bool(nn.utils.get_total_norm(self._averaged[1]).isfinite())

    @cached_property
    def _averaged(self) -> tuple[list[Tensor], list[Tensor]]:
        """The average's tensors that change, and the network's."""
        average, current = (
            [tensor for tensor in learnt_weights(network).values() if tensor.is_floating_point()]
            for network in (self.average, self.network)
        )
        return average, current

    def state(self) -> dict[str, Tensor]:
        """Frozen weights are left out: they are most of a large network, and every start brings them again."""
        state = {
            prefix + name: tensor
            for prefix, network in (("network/", self.network), ("average/", self.average))
            for name, tensor in learnt_weights(network).items()
        }
        state |= optimiser_state(self.optimiser, "optimiser/")
        scaler = self.scaler.state_dict()
        return state | {f"scaler/{name}": torch.tensor(value) for name, value in scaler.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        for prefix, network in (("network/", self.network), ("average/", self.average)):
            network.load_state_dict(network.state_dict() | under(state, prefix))
        restore_optimiser(self.optimiser, under(state, "optimiser/"))
        if scaler := under(state, "scaler/"):
            self.scaler.load_state_dict({name: value.item() for name, value in scaler.items()})


def under(state: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in state.items() if name.startswith(prefix)}


def optimiser_state(optimiser: torch.optim.Optimizer, prefix: str) -> dict[str, Tensor]:
    entries = optimiser.state_dict()["state"].items()
    return {f"{prefix}{index}/{name}": value for index, entry in entries for name, value in entry.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, state: dict[str, Tensor]) -> None:
    entries: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in state.items():
        index, name = key.split("/")
        entries[int(index)][name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": entries})


def _optimiser(network: Network, settings: LearningSettings) -> torch.optim.Optimizer:
    backbone = set(network.backbone_parameters())
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in learning if p in backbone], "peak": settings.encoder_learning_rate},
        {"params": [p for p in learning if p not in backbone], "peak": settings.learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=settings.weight_decay)
