"""Re-DTS, which learns for each picture which teachers to follow (Algorithms 1 and 2 of Re-MTKD)."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.kinds import AUTHENTIC, EDIT_KINDS, UNKNOWN
from forensic_cli.models.adapters import learnt_weights
from forensic_cli.models.device import mixed_precision
from forensic_cli.models.layers import Output, average_to
from forensic_cli.models.networks import Network
from forensic_cli.training.batches import Batch
from forensic_cli.training.distillation import UniformDistillation
from forensic_cli.training.learner import optimiser_state, restore_optimiser, under
from forensic_cli.training.losses import Terms
from forensic_cli.training.policy import Policies
from forensic_cli.training.processes import Processes
from forensic_cli.training.settings import DistillationSettings
from forensic_cli.training.teachers import Advice, Teacher

LOGGED_KINDS = (*EDIT_KINDS, UNKNOWN, AUTHENTIC)
BY_MERIT = 4  # the reward that is earned by the teachers' answers, not by the student's


class _Decision(NamedTuple):
    states: Tensor  # B×K×D
    actions: Tensor  # B×K bool
    advice: list[Advice]
    expected: Tensor  # B: the reward before the update, with no teacher chosen


class ReDts(UniformDistillation):
    def __init__(
        self,
        network: Network,
        teachers: Sequence[Teacher],
        settings: DistillationSettings,
        steps: int,
        processes: Processes,
    ) -> None:
        super().__init__(network, teachers, settings)
        self.steps, self.processes = steps, processes
        self.warm_up_steps = int(settings.warm_up * steps)
        self.interval = settings.policy_interval or 10 * settings.batch_size
        size, self.reference = cast(int, network.summary_size), None
        if settings.policy_state == "paper":  # R(x) is the student before it learnt
            size, self.reference = 2 * size + 3, copy.deepcopy(network).to(processes.device).eval()
        else:
            size += len(EDIT_KINDS) + 4 * len(teachers)
        self.policies = Policies(len(teachers), size, settings.policy_floor, settings.policy_learning_rate, processes)
        # By kind: how often each teacher was chosen and, in the last row, how many pictures there were.
        self._counts = torch.zeros(len(teachers) + 1, len(LOGGED_KINDS), device=processes.device)

    def terms(self, output: Output, batch: Batch, step: int) -> Terms:
        with torch.no_grad():
            advice = [teacher.advise(batch) for teacher in self.teachers]
            states = self._states(output, batch, advice)
            actions = self._choose(states, step)
            self._decision = _Decision(states, actions, advice, self.reward(output, batch))
        return self._with_soft(self.hard(output, batch), self._chosen_soft(output))

    @torch.no_grad()
    def after_update(self, batch: Batch, step: int) -> None:
        states, actions, *_ = self._decision
        rewards = self._merits(batch) if self.settings.reward == BY_MERIT else self._gains(batch)
        if step > self.warm_up_steps:  # forced choices are not samples of the policy
            self.policies.remember(states, actions, rewards)
            if step % self.interval == 0:
                self.policies.update((step - 1) / self.steps)
        self.policies.observe(rewards)
        kinds = torch.where(batch.kinds >= 0, batch.kinds, len(LOGGED_KINDS) - 1 - batch.forged.long())
        self._counts += F.pad(actions.float(), (0, 1), value=1).T @ F.one_hot(kinds, len(LOGGED_KINDS)).float()

    def reward(self, output: Output, batch: Batch, soft: Tensor | float = 0) -> Tensor:
        """Eq. 10, per picture."""
        losses = self.hard(output, batch)["loss"] + soft * (self.settings.reward > 1)
        if self.settings.reward < 3:
            return -losses
        marked, truth = (output.mask > 0).flatten(1), (batch.masks > 0).flatten(1)
        total = marked.sum(1) + truth.sum(1)
        f1 = torch.where(total > 0, 2 * (marked & truth).sum(1) / total, 1)  # nothing marked where nothing is: 1
        correct = (output.image > 0) == (batch.forged > 0)
        return -self.settings.gamma * losses + (1 - self.settings.gamma) * (f1 + correct)

    def take_metrics(self) -> dict[str, Any]:
        *chosen, seen = self.processes.mean(self._counts).tolist()
        self._counts.zero_()
        rates = {
            f"{number} {teacher.name}": {
                k: n / all_ for k, n, all_ in zip(LOGGED_KINDS, counts, seen, strict=True) if all_
            }
            for number, (teacher, counts) in enumerate(zip(self.teachers, chosen, strict=True), 1)
        }
        return {"selection": rates}

    def state(self) -> dict[str, Tensor]:
        reference = learnt_weights(self.reference) if self.reference else {}
        own = self.policies.state_dict(prefix="policies/") | optimiser_state(
            self.policies.optimiser, "policy-optimiser/"
        )
        return own | {f"reference/{name}": tensor for name, tensor in reference.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        if self.reference:
            self.reference.load_state_dict(self.reference.state_dict() | under(state, "reference/"))
        self.policies.load_state_dict(under(state, "policies/"))
        restore_optimiser(self.policies.optimiser, under(state, "policy-optimiser/"))

    def _gains(self, batch: Batch) -> Tensor:
        """B×1: what the update did for the student. How hard a picture is would swamp it, and is taken off."""
        # Copies of the buffers keep this second look out of the batch-norm statistics.
        buffers = {name: buffer.clone() for name, buffer in self.network.named_buffers()}
        with mixed_precision(batch.pictures.device):
            output = torch.func.functional_call(self.network, buffers, batch.pictures)
        return (self.reward(output, batch, self._chosen_soft(output)) - self._decision.expected)[:, None]

    def _merits(self, batch: Batch) -> Tensor:
        """B×K: following a teacher earns its lead over the teachers' mean, and passing it over earns its lag."""
        _, actions, advice, _ = self._decision
        earned = torch.stack([self.reward(its.as_output(), batch) for its in advice], 1)
        lead = earned - earned.mean(1, keepdim=True)
        return torch.where(actions, lead, -lead)

    def _states(self, output: Output, batch: Batch, advice: list[Advice]) -> Tensor:
        if self.reference:  # Eq. 8
            with mixed_precision(batch.pictures.device):
                reference = self.reference(batch.pictures).summary
            shared = [F.layer_norm(summary, summary.shape[1:]) for summary in (reference, output.summary)]
            return torch.stack([torch.cat([*shared, its.summary()], 1) for its in advice], 1)
        marked = average_to(torch.stack([its.mask for its in advice]).amax(0), *output.kind.shape[2:]) + 1e-6
        kind = ((output.kind * marked).sum((2, 3)) / marked.sum((2, 3))).softmax(1)
        areas = torch.stack([its.mask.mean((1, 2, 3)) for its in advice], 1) + 1e-3
        seen = [output.summary, kind, *(its.summary() for its in advice), areas / areas.amax(1, keepdim=True)]
        return self.policies.standardised(torch.cat(seen, 1))[:, None].expand(-1, len(advice), -1)

    def _choose(self, states: Tensor, step: int) -> Tensor:
        chances = self.policies(states)
        rng = np.random.default_rng([self.settings.seed, step, self.processes.rank, len(self.teachers)])
        draws = torch.from_numpy(rng.random(chances.shape, np.float32))
        return (draws.to(chances.device, non_blocking=chances.is_cuda) < chances) | (step <= self.warm_up_steps)

    def _chosen_soft(self, output: Output) -> Tensor:
        return (self._soft_by_teacher(output, self._decision.advice) * self._decision.actions).sum(1)
