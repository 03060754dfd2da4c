"""Holding pictures out by video. Frames of one video on both sides would flatter every score."""

import logging
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from fishguard.training.formats.listing import split_named
from fishguard.training.samples import Labelled

log = logging.getLogger(__name__)

HELD_OUT = 0.2
_MOST_HELD_OUT = 0.4
_COPY_MARK = re.compile(r"(_(jpe?g|png))?\.rf\.[0-9a-z]+$|[_ -](aug|flip|mirror|copy)\w*$", re.IGNORECASE)

Split = tuple[list[Labelled], list[Labelled]]


def video_and_frame(path: Path) -> tuple[str, int]:
    """A name's last number is the frame. What stands before it, with its folders, is the video."""
    stem = _COPY_MARK.sub("", path.stem)
    folders = [name for name in path.parent.parts if not (name.isalpha() and split_named(name))]
    match = re.fullmatch(r"(.*?)(\d+)\D*", stem)
    return "/".join([*folders, match[1] if match else stem]), int(match[2]) if match else 0


def mixes_frames(train: Iterable[Labelled], held_out: Iterable[Labelled]) -> bool:
    """Whether some video was dealt out frame by frame, rather than kept whole or cut in a place or two."""
    sides = defaultdict(list)
    for side, pictures in enumerate((train, held_out)):
        for each in pictures:
            video, frame = video_and_frame(each.path)
            sides[video].append((frame, side))
    return any(sum(a[1] != b[1] for a, b in pairwise(sorted(frames))) > 2 for frames in sides.values())


def split_by_video(pictures: Sequence[Labelled]) -> Split:
    """About a fifth is held out, with every class if it can be. Every class stays in training too."""
    videos = defaultdict(list)
    for each in sorted(pictures, key=lambda each: video_and_frame(each.path)):
        videos[video_and_frame(each.path)[0]].append(each)
    # Shuffled by content, so that moving the folder changes nothing.
    shuffled = sorted(
        videos.values(), key=lambda video: zlib.crc32(video[0].path.name.encode(), video[0].checksum)
    )
    all_classes, held_classes = _classes(pictures), Counter[int]()
    held: list[Labelled] = []

    def can_spare(video: list[Labelled]) -> bool:
        classes = held_classes + _classes(video)
        return (
            len(videos) > 1 and bool(classes) and all(classes[each] < all_classes[each] for each in classes)
        )

    for video in shuffled:
        wanted = len(held) < HELD_OUT * len(pictures) or _classes(video).keys() - held_classes.keys()
        if wanted and len(held) + len(video) <= _MOST_HELD_OUT * len(pictures) and can_spare(video):
            held += video
            held_classes += _classes(video)
    held = held or min(filter(can_spare, shuffled), key=len, default=[])
    if not held:
        held = [each for video in shuffled for each in video[len(video) - int(HELD_OUT * len(video)) :]]
        log.warning(
            "No whole video can be spared, so the last fifth of each is held out, and its scores will "
            "flatter. Add a video, with its frames named like video2_0001.jpg or in a folder of their own."
        )
    held_paths = {each.path for each in held}
    return [each for each in pictures if each.path not in held_paths], held


def _classes(pictures: Iterable[Labelled]) -> Counter[int]:
    return Counter(index for each in pictures for index in each.classes.tolist())
