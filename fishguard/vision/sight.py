"""Whether a camera can see at all. A blind one must never pass for a tank of still fish."""

import math

import cv2
import numpy as np

from fishguard.vision.detector import Picture
from fishguard.vision.zones import Region

BLIND_REASONS = {
    "no_frames": "sends no pictures",
    "frozen": "sends the same picture over and over",
    "dark": "sees only darkness",
    "covered": "is covered or sees nothing but a blur",
    "moved": "has been moved",
    "failed": "sends pictures that cannot be analysed",
}
FROZEN_AFTER_S = 10
NEW_VIEW_ACCEPTED_AFTER_S = 600

_THUMBNAIL = (160, 90)
_MIDDLE = slice(11, 79)  # cameras print their clock and name above and below these rows
_DARKEST_LEVEL = 24
_FAINTEST_DETAIL = 4  # grey levels
_FAINTEST_MOTION = 10
_REPEAT_PX = 100  # a picture with fewer changed pixels is a repeat
_VIEW_WINDOW_S = 10
_MOVED_PX = 10  # of the thumbnail


def thumbnail(picture: Picture) -> Picture:
    """Small and grey, which averages a sensor's noise away."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.resize(grey, _THUMBNAIL, interpolation=cv2.INTER_AREA))


def obscured(small: Picture) -> str | None:
    """The reason why one thumbnail shows nothing, if it does not."""
    if small[_MIDDLE].max() < _DARKEST_LEVEL:
        return "dark"
    detail = cv2.absdiff(cv2.blur(small, (2, 2), anchor=(0, 0)), cv2.blur(small, (6, 6), anchor=(2, 2)))
    return "covered" if detail[_MIDDLE].max() < _FAINTEST_DETAIL else None


class Sight:
    """Judges one camera's pictures in order."""

    def __init__(self, watched: Region) -> None:
        self._stencil = watched.stencil(_THUMBNAIL)
        self._previous = self._last_change = np.zeros_like(self._stencil)
        self._unchanged_s = self._repeated_s = 0.0
        self._mount = _Mount()
        self.activity: float | None = None  # the share of watched pixels that changed since the last picture

    def judge(self, picture: Picture, elapsed_s: float) -> str | None:
        """A key of `BLIND_REASONS`, or None if the camera sees."""
        small = thumbnail(picture)
        if reason := obscured(small):
            return reason
        frozen, moved = (
            self._is_frozen(small * self._stencil, elapsed_s),
            self._mount.has_moved(small, elapsed_s),
        )
        return "frozen" if frozen else "moved" if moved else None

    def _is_frozen(self, small: Picture, elapsed_s: float) -> bool:
        # A calm scene still has noise, so it seldom repeats. A frozen one that is being
        # encoded mostly does, and flickers a little at each keyframe.
        change = cv2.absdiff(small, self._previous)
        if self._previous.any():
            self.activity = int(np.count_nonzero(change > _FAINTEST_MOTION)) / cv2.countNonZero(self._stencil)
        self._previous = small
        if cv2.norm(small, self._last_change, cv2.NORM_INF) > _FAINTEST_MOTION:
            self._last_change, self._unchanged_s, self._repeated_s = small, 0, 0
        else:
            self._unchanged_s += elapsed_s
            self._repeated_s += elapsed_s if cv2.countNonZero(change) < _REPEAT_PX else 0
        return self._unchanged_s >= FROZEN_AFTER_S and self._repeated_s >= self._unchanged_s / 3


class _Mount:
    """Notices the fixed background coming to rest in another place.

    A background that merely looks different does not count: lamps, infrared and crowding fish do that too.
    """

    def __init__(self) -> None:
        self._sum = np.zeros(_THUMBNAIL[::-1], np.float32)
        self._previous = self._home = self._sum[_MIDDLE].copy()
        self._window_s = self._away_s = 0.0

    def has_moved(self, small: Picture, elapsed_s: float) -> bool:
        cv2.accumulate(small, self._sum)
        self._window_s += elapsed_s
        if self._window_s >= _VIEW_WINDOW_S:
            # Fish average out, and the blur holds what depends on the light.
            view = (self._sum / cv2.blur(self._sum + 1, (9, 9)) - 1)[_MIDDLE]
            if _shift_px(self._previous, view) < 1:
                away = _shift_px(self._home, view) > _MOVED_PX and self._away_s < NEW_VIEW_ACCEPTED_AFTER_S
                self._home, self._away_s = (self._home, self._away_s + self._window_s) if away else (view, 0)
            elif self._away_s:
                self._away_s = (self._away_s + self._window_s) * (self._away_s < NEW_VIEW_ACCEPTED_AFTER_S)
            self._previous, self._window_s = view, 0
            self._sum.fill(0)
        return self._away_s > 0


def _shift_px(before: np.ndarray, after: np.ndarray) -> float:
    """How far one background lies from the other; NaN if they are not the same background."""
    margin_y, margin_x = before.shape[0] // 4, before.shape[1] // 4
    middle = before[margin_y:-margin_y, margin_x:-margin_x]
    if not middle.any():
        return math.nan
    likeness = cv2.matchTemplate(after, middle, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(likeness)
    if best < 0.7:
        return math.nan
    # Tiles and pipes match in many places, and one of them is where they were.
    return 0 if likeness[margin_y, margin_x] > best - 0.3 else math.hypot(x - margin_x, y - margin_y)
