"""The teacher: a small head on a frozen DINOv2. Slow, but it knows a fish in a tank that it never saw."""

import math

import torch
from torch import Tensor, nn

from fishguard.training.batches import to_input
from fishguard.training.edge import OneLevel, plain, stage
from fishguard.training.networks.blocks import Residual
from fishguard.training.teacher_backbone import LAYER_CHANNELS, LAYERS, PATCH_PX, Backbone
from fishguard.training.weights import read_tensors
from fishguard.vision.detector import Found, Picture, shipped
from fishguard.vision.labels import FISH
from fishguard.vision.letterbox import Letterbox, candidates

HEAD_FILE = "teacher-head.safetensors"
_PATCHES = 1200  # 644x364 for a wide picture; the cost follows this, whatever the shape


class TeacherHead(OneLevel):
    """Four cells to a patch. The pixels themselves place edges more finely than the patches can."""

    stride = PATCH_PX
    cell_px = PATCH_PX // 2

    def __init__(self, class_count: int = 1) -> None:
        super().__init__(48, class_count)
        self.patches = nn.Sequential(
            stage(len(LAYERS) * LAYER_CHANNELS, 128, depth=2, size=1, stride=1),
            plain(128, 4 * 48, 1),
            nn.PixelShuffle(2),
        )
        self.pixels = nn.Sequential(plain(3, 24, size=7, stride=self.cell_px), plain(24, 48))
        self.merge = nn.Sequential(Residual(plain(48, 48)), plain(48, 48))

    def forward(self, pictures: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        # A 7x7 convolution pads by 3, which would centre it on each cell's corner.
        fine = self.pixels(nn.functional.pad(pictures - 0.5, (-3, 0, -3, 0)))
        return self.read(self.merge(self.patches(features) + fine))


class Teacher(TeacherHead):
    def __init__(self, class_count: int) -> None:
        super().__init__(class_count)
        self.backbone = Backbone()

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        return super().forward(pictures, self.backbone(pictures))


class TeacherDetector:
    labels = (FISH,)
    size_px = 700

    def __init__(self, head: TeacherHead, backbone: Backbone) -> None:
        self._head, self._backbone = head.folded(), backbone

    @torch.no_grad()
    def detect(self, picture: Picture, min_score: float) -> Found:
        short, long = sorted(picture.shape[:2])
        letterbox = Letterbox.tight(
            picture, round(math.sqrt(_PATCHES * min(long / short, 4))) * PATCH_PX, PATCH_PX
        )
        pictures = to_input(torch.from_numpy(letterbox.canvas[None]))
        outputs = self._head.decode(self._head(pictures, self._backbone(pictures)))
        return letterbox.restore(
            candidates({name: each.numpy() for name, each in outputs.items()}, min_score)
        )


def load_teacher() -> TeacherDetector:
    backbone, head = Backbone(), TeacherHead()
    head.load_state_dict(read_tensors(shipped(HEAD_FILE))[0])
    return TeacherDetector(head, backbone)
