"""One list of fish from several looks at a picture, each at another scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fishguard.vision.boxes import SAME_FISH_IOU, box_iou, suppress
from fishguard.vision.detector import Floats, Found
from fishguard.vision.letterbox import MAX_FISH

_BEST_SEEN_PX = (60, 150)  # the lengths at which a look's word counts in full


class Look(NamedTuple):
    found: Found
    scale: float  # the look's pixels to one of the picture's

    def trust(self, boxes: Floats) -> Floats:
        lengths_px = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) * self.scale
        shortest_px, longest_px = _BEST_SEEN_PX
        return np.asarray(np.minimum(lengths_px / shortest_px, longest_px / lengths_px).clip(max=1) ** 2)

    def scores_for(self, boxes: Floats) -> Floats:
        return np.asarray(
            ((box_iou(boxes, self.found.boxes) > 0.5) * self.found.scores).max(axis=1, initial=0)
        )


def merge(looks: Sequence[Look]) -> Found:
    """Boxes and scores are means over the looks. One that misses a fish that it could see gives it 0."""
    proposed = np.concatenate([look.found.boxes for look in looks])
    weights = np.concatenate([look.found.scores * look.trust(look.found.boxes) for look in looks])
    votes = (box_iou(proposed[suppress(proposed, weights)], proposed) > SAME_FISH_IOU) * weights**2
    boxes = votes @ proposed / votes.sum(axis=1, keepdims=True)
    trusts = np.array([look.trust(boxes) for look in looks])
    scores = (trusts * [look.scores_for(boxes) for look in looks]).sum(axis=0) / trusts.sum(axis=0)
    found = Found(boxes, scores, np.zeros(len(boxes), np.int64), boxes[:, :0])
    return found.take(suppress(boxes, scores)[:MAX_FISH])
