"""Foxglove's geometry, from plain numbers. Everything is in metres east, north and up."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from foxglove import messages as fox

WORLD = "world"
"""The frame of every position."""


@cache
def colour(code: str, alpha: float = 1.0) -> fox.Color:
    red, green, blue = (part / 255 for part in bytes.fromhex(code[1:]))
    return fox.Color(r=red, g=green, b=blue, a=alpha)


def vector(x: float, y: float, z: float) -> fox.Vector3:
    return fox.Vector3(x=x, y=y, z=z)


def points(places: Iterable[Sequence[float]]) -> list[fox.Point3]:
    return [fox.Point3(x=x, y=y, z=z) for x, y, z in places]


def facing(bearing_deg: float) -> fox.Quaternion:
    """Turns the x axis, which points east, to a bearing from north."""
    half = math.radians(90 - bearing_deg) / 2
    return fox.Quaternion(z=math.sin(half), w=math.cos(half))


def pose(place: Sequence[float] = (0, 0, 0), bearing_deg: float = 90) -> fox.Pose:
    return fox.Pose(position=vector(*place), orientation=facing(bearing_deg))


def line(places: Iterable[Sequence[float]], paint: fox.Color, pixels: float = 2, **keys: Any) -> fox.LinePrimitive:
    return fox.LinePrimitive(
        pose=pose(), points=points(places), color=paint, thickness=pixels, scale_invariant=True, **keys
    )


def text(words: str, place: Sequence[float], paint: fox.Color) -> fox.TextPrimitive:
    return fox.TextPrimitive(
        pose=pose(place), text=words, color=paint, font_size=12, billboard=True, scale_invariant=True
    )


def update(stamp: fox.Timestamp, name: str, **primitives: Any) -> fox.SceneUpdate:
    """A topic's whole picture, since after a seek a viewer reads only its latest message."""
    return fox.SceneUpdate(entities=[fox.SceneEntity(timestamp=stamp, frame_id=WORLD, id=name, **primitives)])
