"""ConvNeXt V2 (Woo et al. 2023), the encoder of the Re-MTKD paper."""

from typing import Any

from torch import Tensor, nn

from forensic_cli.errors import ForensicError, reason


class ConvNextEncoder(nn.Module):
    """Maps at strides 4, 8, 16 and 32."""

    multiple = 32

    def __init__(self, name: str) -> None:
        try:
            import timm  # takes seconds to import, and only this encoder needs it
        except RuntimeError as error:
            raise ForensicError(f"ConvNeXt needs torch and torchvision of the same build: {reason(error)}") from error

        super().__init__()
        network: Any = timm.create_model(name.replace("-", "_"))
        self.stem = network.stem
        self.stages = network.stages
        self.channels = tuple(stage["num_chs"] for stage in network.feature_info)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return list(self.parameters())

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [self.stem(pictures)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]
