"""What the loop minimises. Distillation extends this."""

from collections.abc import Iterable
from typing import Any

from torch import Tensor

from forensic_cli.models.d_net import DNet
from forensic_cli.models.layers import Output
from forensic_cli.models.networks import Network
from forensic_cli.models.scout import Scout
from forensic_cli.training.batches import Batch
from forensic_cli.training.losses import Terms, d_net_loss, hard_loss, kind_loss, scout_loss
from forensic_cli.training.settings import TrainingSettings
from forensic_cli.training.validation import validate

KIND_WEIGHT = 0.05


class Objective:
    def terms(self, output: Output, batch: Batch, step: int) -> Terms:
        raise NotImplementedError

    def aside(self, output: Output, batch: Batch) -> Tensor | float:
        """A loss that is minimised too, but is no part of a paper's."""
        return 0

    def validate(self, network: Network, batches: Iterable[Batch]) -> dict[str, float | None]:
        return validate(network, batches)

    def use_int8(self, typical: Batch) -> None:
        """For networks of its own."""

    def after_update(self, batch: Batch, step: int) -> None:
        """Called once the network has learnt from the batch that `terms` last saw."""

    def take_metrics(self) -> dict[str, Any]:
        """What to log about the steps since the last call. Every process calls it."""
        return {}

    def state(self) -> dict[str, Tensor]:
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        pass


class Supervision(Objective):
    """Learning from the labels alone, with the loss of the network's paper."""

    def __init__(self, network: Network, settings: TrainingSettings) -> None:
        self.network, self.bce_weight = network, settings.bce_weight
        self._d_net_weights = settings.dice_weight, settings.edited_weight, settings.image_weight

    def hard(self, output: Output, batch: Batch) -> Terms:
        if isinstance(self.network, DNet):
            return d_net_loss(output, batch, *self._d_net_weights)
        if isinstance(self.network, Scout):
            return scout_loss(output, batch)
        return hard_loss(output, batch, self.bce_weight)

    def terms(self, output: Output, batch: Batch, step: int) -> Terms:
        return self.hard(output, batch)

    def aside(self, output: Output, batch: Batch) -> Tensor:
        return KIND_WEIGHT * kind_loss(output, batch).mean()
