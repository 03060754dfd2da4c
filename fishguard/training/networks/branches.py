"""The papers' three blocks of parallel branches. Each folds into a single convolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fishguard.training.networks.blocks import ConvNorm, Linear, Parallel, batch_norm, through_norm


def rep_conv(channels: int) -> Parallel:
    """YOLOv9's RepConvN: a 3x3 beside a 1x1, with no identity branch."""
    return Parallel([ConvNorm(channels, channels, 3), ConvNorm(channels, channels, 1)])


def dilated_reparam_block(channels: int, size: int) -> Parallel:
    """A large depthwise kernel beside a small one and dilated 3x3s (Ding et al., UniRepLKNet).

    Size 9 is DDEYOLOv9's example: kernels (5, 3, 3, 3) at rates (1, 2, 3, 4).
    """
    sizes_and_rates = [(size, 1), (min(5, size - 2), 1), *((3, rate) for rate in range(2, size // 2 + 1))]
    return Parallel(
        [ConvNorm(channels, channels, side, groups=channels, dilation=rate) for side, rate in sizes_and_rates]
    )


def diverse_branch_block(channels: int) -> Parallel:
    """Ding et al. 2021: a 3x3, a 1x1, a 1x1 then a 3x3, and a 1x1 then an average."""
    return Parallel(
        [
            ConvNorm(channels, channels, 3),
            ConvNorm(channels, channels, 1),
            _MixThenSpread(channels, learned=True),
            _MixThenSpread(channels, learned=False),
        ]
    )


class _MixThenSpread(Linear):
    """A 1x1 convolution, then a learned 3x3 or a 3x3 average, each with its batch norm."""

    def __init__(self, channels: int, learned: bool) -> None:
        super().__init__()
        self.mix = ConvNorm(channels, channels)
        self.spread = nn.Conv2d(channels, channels, 3, bias=False) if learned else nn.AvgPool2d(3, 1)
        self.norm = batch_norm(channels)

    def forward(self, x: Tensor) -> Tensor:
        # Pad first, as the folded kernel will: zeros around `mix`'s output would lack its bias.
        normed: Tensor = self.norm(self.spread(self.mix(functional.pad(x, [1, 1, 1, 1]))))
        return normed

    def kernel_and_bias(self) -> tuple[Tensor, Tensor]:
        mix, bias = self.mix.kernel_and_bias()
        if isinstance(self.spread, nn.Conv2d):
            kernel = torch.einsum("omyx,mi->oiyx", self.spread.weight, mix.flatten(1))
            return through_norm(kernel, self.spread.weight.sum((2, 3)) @ bias, self.norm)
        return through_norm(mix.expand(-1, -1, 3, 3) / 9, bias, self.norm)
