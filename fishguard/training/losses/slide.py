"""EMA-SlideLoss (DDEYOLOv9, eq. 5-7): weigh up the samples that lie at the border of easy and hard."""

import math

import torch
from torch import Tensor, nn


class EmaSlide(nn.Module):
    DECAY = 0.999
    border: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("border", torch.tensor(0.5))

    def forward(self, overlaps: Tensor, is_fish: Tensor, progress: float) -> Tensor:
        """Each cell's weight, from its box's IoU with its fish. `progress` is the paper's t / t_all."""
        if self.training and is_fish.any():
            decay = self.DECAY * (1 - math.exp(-progress))
            self.border.lerp_(overlaps[is_fish].mean(), 1 - decay)
        # While the border is under 0.1 the formula alone would weigh up all of the background.
        is_near = is_fish & (overlaps > self.border - 0.1)
        return torch.where(is_near, torch.exp(1 - torch.maximum(overlaps, self.border)), 1)
