"""Learning from teachers by a fixed rule: their plain mean, or the one of the picture's true kind."""

from collections.abc import Sequence

import torch
from torch import Tensor

from forensic_cli.errors import UsageError
from forensic_cli.kinds import EDIT_KINDS
from forensic_cli.models.layers import Output
from forensic_cli.models.networks import Network
from forensic_cli.training.batches import Batch
from forensic_cli.training.losses import Terms, soft_loss
from forensic_cli.training.objective import Supervision
from forensic_cli.training.settings import DistillationSettings
from forensic_cli.training.teachers import Advice, Teacher


class UniformDistillation(Supervision):
    """Table 3's U-Ensemble or, with one teacher, its single-teacher rows."""

    def __init__(self, network: Network, teachers: Sequence[Teacher], settings: DistillationSettings) -> None:
        super().__init__(network, settings)
        self.teachers, self.settings = teachers, settings

    def use_int8(self, typical: Batch) -> None:
        for teacher in self.teachers:
            teacher.use_int8(typical)

    def terms(self, output: Output, batch: Batch, step: int) -> Terms:
        advice = [teacher.advise(batch) for teacher in self.teachers]
        mean = Advice(*(torch.stack(parts).mean(0) for parts in zip(*advice, strict=True)))
        return self._with_soft(self.hard(output, batch), self._soft(output, mean))

    def _soft(self, output: Output, advice: Advice) -> Tensor:
        variant, floor = self.settings.soft_loss, self.settings.dice_floor
        return soft_loss(output, advice.mask, advice.image, self.bce_weight, variant, floor)

    def _soft_by_teacher(self, output: Output, advice: Sequence[Advice]) -> Tensor:
        return torch.stack([self._soft(output, its) for its in advice], 1)

    def _with_soft(self, hard: Terms, soft: Tensor) -> Terms:
        return hard | {"loss": hard["loss"] + self.settings.omega * soft, "soft": soft}


class OracleDistillation(UniformDistillation):
    """What a policy that always knew the kind would give. Where no teacher has that kind, all count alike."""

    def __init__(self, network: Network, teachers: Sequence[Teacher], settings: DistillationSettings) -> None:
        super().__init__(network, teachers, settings)
        if not any(teacher.kind in EDIT_KINDS for teacher in teachers):
            raise UsageError("--strategy oracle needs teachers that were trained with --kind")

    def terms(self, output: Output, batch: Batch, step: int) -> Terms:
        kinds = [EDIT_KINDS.index(each.kind) if each.kind in EDIT_KINDS else len(EDIT_KINDS) for each in self.teachers]
        own = torch.stack([batch.kinds == kind for kind in kinds], 1)
        chosen = own | ~own.any(1, keepdim=True)
        losses = self._soft_by_teacher(output, [teacher.advise(batch) for teacher in self.teachers])
        return self._with_soft(self.hard(output, batch), (losses * chosen).sum(1) / chosen.sum(1))
