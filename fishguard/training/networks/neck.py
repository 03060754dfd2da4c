"""The feature pyramid that YOLOv8 and YOLOv9 share; each fills it with blocks of its own."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class TopDown(nn.Module):
    """Pools the coarsest of three levels, then passes what it knows to the finer two."""

    def __init__(self, pool: nn.Module, into_middle: nn.Module, into_fine: nn.Module) -> None:
        super().__init__()
        self.pool = pool
        self.blocks = nn.ModuleList([into_middle, into_fine])

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        mixed = [self.pool(levels[-1])]
        for block, level in zip(self.blocks, levels[-2::-1], strict=True):
            mixed.append(block(torch.cat([functional.interpolate(mixed[-1], scale_factor=2.0), level], 1)))
        return mixed[::-1]


class BottomUp(nn.Module):
    """Passes the finest level's detail back to the coarser two."""

    def __init__(self, halvings: Sequence[nn.Module], blocks: Sequence[nn.Module]) -> None:
        super().__init__()
        self.halvings = nn.ModuleList(halvings)
        self.blocks = nn.ModuleList(blocks)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        mixed = levels[:1]
        for halve, block, level in zip(self.halvings, self.blocks, levels[1:], strict=True):
            mixed.append(block(torch.cat([halve(mixed[-1]), level], 1)))
        return mixed
