"""How a made-up species looks, from any angle around its long axis."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

SPRITE_PX = 96  # from the tip of the tail to the snout
SPRITE_HEIGHT_PX = 80
_ASPECTS = 16
_TAIL = 0.2  # the share of the length that is tail fin
# Along the fish from 0 (tail) to 1 (snout), and across it in body lengths, upwards.
_ALONG, _ACROSS = np.meshgrid(
    np.linspace(0, 1, SPRITE_PX, dtype=np.float32),
    (SPRITE_HEIGHT_PX / 2 - np.arange(SPRITE_HEIGHT_PX, dtype=np.float32)) / SPRITE_PX,
)
_FLANKS_BGR = (
    (175, 175, 170),  # silver
    (170, 150, 125),  # steel blue
    (105, 135, 125),  # olive
    (80, 130, 165),  # bronze
    (95, 95, 95),  # slate
    (60, 125, 225),  # orange
    (140, 150, 200),  # pink
)


class Species:
    """A body of oval section, dark above and pale below, with flat fins, eyes and markings."""

    def __init__(self, random: np.random.Generator) -> None:
        self.half_depth = random.uniform(0.09, 0.19)
        self._half_width = random.uniform(0.06, 0.09)
        flank = random.choice(_FLANKS_BGR) * random.uniform(0.8, 1.15) + random.normal(0, 7, 3)
        belly = flank + (240 - flank) * random.uniform(0.55, 0.95)
        self._belly_to_back = np.array([belly, flank, flank * random.uniform(0.25, 0.55)])
        self._fin_colour = flank * random.uniform(0.45, 0.85)
        self._fin_opacity = random.uniform(0.7, 0.95)
        self._fork, self._tail_span = random.uniform(-0.03, 0.11), random.uniform(0.09, 0.16)
        self._dorsal = (random.uniform(0.3, 0.5), random.uniform(0.62, 0.74), random.uniform(0.05, 0.1))
        self._eye_radius = random.uniform(0.02, 0.03)
        self._bars = random.choice([0, 0, 0.3]), random.uniform(40, 70)
        self._stripe = random.choice([0, 0, 0.4])
        self._spots = random.choice([0.05, 0.08, 0.25]) * random.normal(size=(32, 48))
        body = np.clip((_ALONG - _TAIL) / (1 - _TAIL), 0, 1)
        swell = np.abs(np.sin(np.pi * body ** random.uniform(1.15, 1.6))) ** random.uniform(0.6, 0.85)
        self._profile = np.maximum(swell, 0.27 * (body < 0.5) * np.clip((_ALONG - 0.12) / 0.06, 0, 1)) + 1e-4
        self._sprite_at = cache(self._paint)

    def sprite(self, aspect_rad: float) -> Floats:
        """Premultiplied BGRA, head to the right. Aspect 0 shows the flank, pi/2 the back, pi belly-up."""
        return self._sprite_at(round(aspect_rad / (2 * np.pi) * _ASPECTS) % _ASPECTS)

    def _paint(self, step: int) -> Floats:
        aspect = 2 * np.pi * step / _ASPECTS
        radius = self._profile * np.hypot(self.half_depth * np.cos(aspect), self._half_width * np.sin(aspect))
        height = np.clip(_ACROSS / radius, -1, 1)
        skin = self._skin(np.arcsin(height) + aspect) * (0.72 + 0.3 * np.sqrt(1 - height**2))[..., None]
        eye_x = round(0.9 * SPRITE_PX)
        for eye_rad in (0.3 - aspect, np.pi - 0.3 - aspect):
            if np.cos(eye_rad) > -0.1:
                distance = np.hypot(_ALONG - 0.9, _ACROSS - 0.85 * radius[0, eye_x] * np.sin(eye_rad))
                skin[distance < self._eye_radius * 1.35] = self._belly_to_back[0]
                skin[distance < self._eye_radius] = 15
        body = np.clip((radius - np.abs(_ACROSS)) * SPRITE_PX, 0, 1)[..., None]
        fins = cv2.blur(self._fins(aspect), (2, 2))[..., None] * self._fin_opacity * (1 - body)
        rays = 1 + 0.12 * np.sin(70 * np.arctan2(_ACROSS, _ALONG - 0.35))[..., None]
        return np.dstack([skin * body + self._fin_colour * rays * fins, body + fins]).astype(np.float32)

    def _skin(self, around_rad: Floats) -> Floats:
        backness = np.sin(around_rad)
        colour = np.dstack([np.interp(backness, (-0.75, 0, 0.85), tones) for tones in self._belly_to_back.T])
        spots = self._spots[(around_rad * 32 / (2 * np.pi)).astype(int) % 32, (_ALONG * 47).astype(int)]
        bars = self._bars[0] * (np.sin(_ALONG * self._bars[1]) > 0.3)
        stripe = self._stripe * (np.abs(backness - 0.1) < 0.13)
        gill = 0.3 * (np.abs(_ALONG - 0.78 - 0.05 * backness**2) < 0.008)
        mouth = 0.5 * ((_ALONG > 0.95) & (np.abs(backness + 0.2) < 0.2))
        marks = (spots + bars + stripe) * (backness > -0.45) * (_ALONG < 0.8) + gill + mouth
        return np.asarray(colour * (1 - marks)[..., None])

    def _fins(self, aspect: float) -> Floats:
        # Fins are never quite flat, so they show a little even edge on.
        rise = _ACROSS / np.copysign(max(abs(np.cos(aspect)), 0.35), np.cos(aspect))
        spread = np.abs(rise) / self._tail_span
        tail = (spread < 1.1 - _ALONG / (_TAIL + 0.04)) & (max(self._fork, 0) * (1 - spread) < _ALONG)
        outline = self._profile * self.half_depth
        start, end, height = self._dorsal
        dorsal = (rise > 0) & (rise < outline + height * _fin_edge(start, end))
        lower = (rise < 0) & (-rise < outline + 0.05 * (_fin_edge(0.3, 0.44) + _fin_edge(0.58, 0.67)))
        reach = self._profile * self._half_width + 0.08 * _fin_edge(0.64, 0.78)
        pectoral = np.abs(_ACROSS) < reach * abs(np.sin(aspect))
        return np.asarray(tail | dorsal | lower | pectoral, np.float32)


def _fin_edge(start: float, end: float) -> Floats:
    """A swept-back fin's height along the fish, from 0 to 1."""
    return np.interp(
        _ALONG, (start, start + 0.25 * (end - start), end - 0.3 * (end - start), end), (0, 1, 0.8, 0)
    )
