"""Where each vehicle stands on the ground."""

from collections.abc import Iterator, Sequence
from itertools import count

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.lines import is_line_clear

PAD_STEP_M = 6.0
_ROOM_M = 1.5
_MOST_RINGS = 200

Place = tuple[float, float]


def pads_m(homes: Sequence[Cell], airspace: Airspace, cell_m: float) -> list[Place]:
    """The middle of each home, or the nearest place that is clear of earlier pads and has a clear line to it.

    Raises `ValueError`, with the home, if there is none.
    """
    pads: list[Place] = []
    taken: dict[Cell, list[Place]] = {}
    offers: dict[Cell, Iterator[Place]] = {}
    for home in homes:
        if home not in offers:
            offers[home] = _places_round(home, airspace, cell_m)
        for east, north in offers[home]:
            x, y = int(east // PAD_STEP_M), int(north // PAD_STEP_M)
            near = (pad for i in (-1, 0, 1) for j in (-1, 0, 1) for pad in taken.get((x + i, y + j), ()))
            if all(max(abs(east - pad[0]), abs(north - pad[1])) > PAD_STEP_M - 0.01 for pad in near):
                taken.setdefault((x, y), []).append((east, north))
                pads.append((east, north))
                break
        else:
            raise ValueError(home)
    return pads


def _places_round(home: Cell, airspace: Airspace, cell_m: float) -> Iterator[Place]:
    middle = home[0] * cell_m, home[1] * cell_m
    yield middle
    for ring in count(1):
        span = range(-ring, ring + 1)
        edge = {(a, b) for a in span for b in (-ring, ring)} | {(b, a) for a in span for b in (-ring, ring)}
        steps = sorted(edge, key=lambda step: (step[0] ** 2 + step[1] ** 2, -step[0], -step[1]))
        places = [(round(middle[0] + i * PAD_STEP_M, 3), round(middle[1] + j * PAD_STEP_M, 3)) for i, j in steps]
        clear = [at for at in places if is_line_clear(airspace.free, airspace.margin, cell_m, *middle, *at, _ROOM_M)]
        if not clear or ring > _MOST_RINGS:
            return
        yield from clear
