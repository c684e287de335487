"""Re-DTS's policies: for each picture and teacher, whether to listen (Eq. 9 and 11)."""

import math

import torch
from torch import Tensor, nn

from forensic_cli.training.processes import Processes

RUNNING_RATE = 0.05


class Policies(nn.Module):
    """One logistic policy per teacher. They start alike and share each gradient, so all processes stay in step."""

    baseline: Tensor
    pending: Tensor
    moments: Tensor  # running sums of each feature's powers 0, 1 and 2

    def __init__(
        self, teachers: int, state_size: int, floor: float, learning_rate: float, processes: Processes
    ) -> None:
        super().__init__()
        self.floor, self.learning_rate, self.processes = floor, learning_rate, processes
        self.weights = nn.Parameter(torch.zeros(teachers, state_size + 1))  # the last column is the bias
        self.register_buffer("baseline", torch.zeros(()))
        # The weights stand still between updates, so the sum of the gradients can replace the episode history.
        self.register_buffer("pending", torch.zeros_like(self.weights))
        self.register_buffer("moments", torch.zeros(3, state_size))
        self.to(processes.device)
        self.optimiser = torch.optim.Adam([self.weights], learning_rate, maximize=True)

    def forward(self, states: Tensor) -> Tensor:
        """B×K×D states to the B×K chances of choosing each teacher, kept off 0 and 1 so that both stay tried."""
        logits = (states * self.weights[:, :-1]).sum(2) + self.weights[:, -1]
        return self.floor + (1 - 2 * self.floor) * logits.sigmoid()

    def standardised(self, features: Tensor) -> Tensor:
        """B×D, by the running mean and spread of each feature, which these join."""
        powers = torch.stack([features.pow(power).mean(0) for power in range(3)])
        self.moments.lerp_(self.processes.mean(powers), RUNNING_RATE)
        mean, square = self.moments[1:] / self.moments[0]
        return ((features - mean) / ((square - mean.square()).clamp(min=0).sqrt() + 1e-3)).clamp(-4, 4)

    def observe(self, rewards: Tensor) -> None:
        self.baseline.lerp_(self.processes.mean(rewards.mean()), RUNNING_RATE)

    def remember(self, states: Tensor, actions: Tensor, rewards: Tensor) -> None:
        """REINFORCE: the gradient of the log-probability of the sampled B×K actions, times the advantages."""
        with torch.enable_grad():
            chances = self(states)
            log_chances = torch.where(actions, chances, 1 - chances).log()
            (gradient,) = torch.autograd.grad(((rewards - self.baseline) * log_chances).sum(), self.weights)
        self.pending += self.processes.mean(gradient)

    def update(self, progress: float) -> None:
        """One Adam step on all that was remembered. `progress` runs from 0 to 1 along the cosine schedule."""
        self.optimiser.param_groups[0]["lr"] = self.learning_rate * (1 + math.cos(math.pi * progress)) / 2
        self.weights.grad = self.pending.clone()
        self.optimiser.step()
        self.pending.zero_()
