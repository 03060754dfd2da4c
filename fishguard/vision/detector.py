"""Finding fish in a picture, whichever model does it."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]  # (height, width, 3), BGR as OpenCV reads it
Floats = NDArray[np.float32]


class Found(NamedTuple):
    """One row for each fish, the surest first."""

    boxes: Floats  # (n, 4) x1, y1, x2, y2 in the picture's own pixels
    scores: Floats  # (n,)
    classes: NDArray[np.int64]  # (n,) places in the detector's `labels`
    traits: Floats  # (n, k) whatever else the model says of each fish; k is usually 0


class Detector(Protocol):
    """Any number of threads may share one."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The label of each class. `FISH` means that posture and tracks decide."""

    def detect(self, picture: Picture, min_score: float) -> Found: ...


def load_detector(model: str | Path, extra_labels: Collection[str] = ()) -> Detector:
    """`model` is "edge", "teacher" or an ONNX file. `extra_labels` are the farm's own."""
    raise NotImplementedError
