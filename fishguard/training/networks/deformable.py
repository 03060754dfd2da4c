"""The DCNv4 dynamic head's blocks (DDEYOLOv9, eq. 1-4), in operators that every device and ONNX have."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fishguard.training.networks.blocks import group_norm

POINTS = 9  # a 3x3 window, row by row
GROUP_CHANNELS = 16


def dcnv4(values: Tensor, offsets: Tensor, modulation: Tensor) -> Tensor:
    """For each pixel and group of channels, a weighted sum of nine bilinear samples; outside is zero.

    values (B, C, H, W); offsets (B, G, 9, 2, H, W), x then y, in pixels; modulation (B, G, 9, H, W),
    unbounded, as DCNv4 has no softmax.
    """
    batch, channels, height, width = values.shape
    groups = offsets.shape[1]
    point = torch.arange(POINTS, device=values.device).view(-1, 1, 1)
    # Float32 whatever the autocast: half precision cannot place a sample within a pixel of a wide map.
    x = offsets[:, :, :, 0].float() + (torch.arange(width, device=values.device) + point % 3 - 1)
    y = offsets[:, :, :, 1].float() + (torch.arange(height, device=values.device)[:, None] + point // 3 - 1)
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
    samples = functional.grid_sample(
        values.reshape(batch * groups, -1, height, width).float(),
        grid.reshape(batch * groups, POINTS, height * width, 2),
        align_corners=False,
    )
    summed = (samples * modulation.reshape(batch * groups, 1, POINTS, height * width)).sum(2)
    return summed.reshape(batch, channels, height, width)


class SpatialAttention(nn.Module):
    """Eq. 3: DCNv4 over the levels' mean, steered by the middle level."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.groups = channels // GROUP_CHANNELS
        self.look = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.steer = nn.Conv2d(channels, self.groups * POINTS * 3, 1)
        self.project = nn.Conv2d(channels, channels, 1, bias=False)
        self.norm = group_norm(channels)
        # Start as the identity: no offsets, and all weight on the window's centre.
        start = torch.zeros(self.groups, POINTS, 3)
        start[:, POINTS // 2, 2] = 1
        nn.init.zeros_(self.steer.weight)
        self.steer.bias = nn.Parameter(start.flatten())

    def forward(self, values: Tensor, middle: Tensor) -> Tensor:
        steering = self.steer(self.look(middle)).reshape(-1, self.groups, POINTS, 3, *middle.shape[2:])
        gathered = dcnv4(values, steering[:, :, :, :2], steering[:, :, :, 2])
        normed: Tensor = self.norm(self.project(gathered))
        return normed


def _hard_sigmoid(x: Tensor) -> Tensor:
    return ((x + 1) / 2).clamp(0, 1)


class ScaleAttention(nn.Module):
    """Eq. 2: one weight for a whole level."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.judge = nn.Conv2d(channels, 1, 1)
        nn.init.zeros_(self.judge.weight)

    def forward(self, x: Tensor) -> Tensor:
        return x * _hard_sigmoid(self.judge(x.mean((2, 3), keepdim=True)))


class TaskAttention(nn.Module):
    """Eq. 4, the dynamic ReLU: the larger of two lines that each picture sets for each channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.theta = nn.Sequential(
            nn.Conv2d(channels, channels // 4, 1), nn.ReLU(), nn.Conv2d(channels // 4, 4 * channels, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        # Each in -1..1, and a plain ReLU when all are 0.
        theta = 2 * functional.hardsigmoid(self.theta(x.mean((2, 3), keepdim=True))) - 1
        slope, other_slope, lift, other_lift = theta.chunk(4, 1)
        return torch.maximum((1 + slope) * x + lift / 2, other_slope * x + other_lift / 2)


class DynamicBlock(nn.Module):
    """Eq. 1: scale, spatial and task attention in turn, for each level with its neighbours."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.scale = ScaleAttention(channels)
        self.from_finer = nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(channels, channels, 1))
        self.from_same = nn.Conv2d(channels, channels, 1)
        self.from_coarser = nn.Sequential(nn.Conv2d(channels, channels, 1), nn.Upsample(scale_factor=2))
        self.spatial = SpatialAttention(channels)
        self.task = TaskAttention(channels)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        weighted = [self.scale(level) for level in levels]
        refined = []
        for index, level in enumerate(levels):
            views = [self.from_same(weighted[index])]
            if index > 0:
                views.append(self.from_finer(weighted[index - 1]))
            if index + 1 < len(levels):
                views.append(self.from_coarser(weighted[index + 1]))
            # Sampling is linear and the levels share its offsets, so their mean is sampled once.
            refined.append(self.task(self.spatial(sum(views) / len(views), level)))
        return refined
