"""The records in which the kernels find the nodes and the radio's settings. Each argument costs time in every call."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from swarmrig.broker.radio.traffic import DROP_REASONS
from swarmrig.navigation.jit import BORROWING, HELPER
from swarmrig.navigation.propagation import Landscape, LinkBudget

Record = Any
Records = NDArray[np.void]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]

whole: Any = np.int64
"""Makes a constant or a narrow field an ordinary integer. Numba would compile a helper again for each of them."""

CLEAR = -1
"""In place of a reason for a drop: there is none. A delivery with a signal level is CLEAR less that level."""

allocating = register_jitable(**HELPER)
borrowing = register_jitable(**BORROWING | HELPER)
inlined = register_jitable(forceinline=True, **BORROWING | HELPER)
"""For a helper that is called for every link, where even passing its arrays would take too long."""

NODE = np.dtype(
    [
        ("key", "u8"),
        ("x", "f8"),  # in cells, with fractions
        ("y", "f8"),
        ("z", "f8"),  # 0 on the grid
        ("loss", "f8"),
        ("reach2", "f8"),  # holds only where reach_rank is above 0
        ("loss_rank", "i4"),  # a link takes each setting from its end with the later fault
        ("reach_rank", "i4"),
        ("number", "i4"),
        ("side", "i4"),  # of the partitions
        ("cannot_send", "i1"),  # a reason, or CLEAR
        ("cannot_hear", "i1"),
        ("blacked_out", "?"),
        ("live", "?"),
        ("ground", "i1"),
        ("on_grid", "?"),
    ],
    align=True,
)
ANTENNA = np.dtype(
    [
        *((name, "f8") for name in ("tx_dbm", "sensitivity_dbm", "height_m", "grounded", "height_gain_db")),
        ("jam_db", "f8"),  # by how much jammers raise its noise
        ("patch", "u8"),  # the key of its square of shadow
        ("spot", "u8"),  # the key of the next three: its place, rounded for the cache of diffraction
        *((name, "f8") for name in ("spot_east_m", "spot_north_m", "spot_height_m")),
    ]
)
CACHED = np.dtype([("key", "u8"), ("loss_db", "f8")])
_CODES = {float: "f8", bool: "?", int: "i8"}
RULES = np.dtype(
    [
        # Pairs hold for links between vehicles, and for links with the ground station. Lengths are in cells.
        ("reach2", "f8", 2),
        ("faded2", "f8", 2),  # past this no signal matters
        ("usable2", "f8", 2),  # past this no shadow is light enough to make a link usable
        ("headroom_db", "f8"),  # a mean signal that is further short of the sensitivity is not worth a draw
        ("noise", "f8"),  # as a share of the sensitivity
        ("upright", "f8"),  # 0 where distances are horizontal, else 1
        ("patches_per_cell", "f8"),
        ("spots_per_cell", "f8"),
        ("shadow_key", "u8"),
        ("burst_ticks", "f8"),  # 0 for independent loss
        ("bin_cells", "i8"),
        ("pair_stride", "i8"),  # with a link model, the table goes by sender times this plus receiver; else 0
        ("star", "?"),
        *(
            (name, _CODES[kind])
            for name, kind in (LinkBudget.__annotations__ | Landscape.__annotations__).items()
            if kind in _CODES
        ),
        # The kernel's running totals.
        ("dropped", "i8", len(DROP_REASONS)),
        ("ticks_in_contact", "i8"),
        ("ticks_live", "i8"),
        ("in_contact", "i8"),
        ("live", "i8"),
    ],
    align=True,
)


class Site(NamedTuple):
    """All that makes one link differ from another of its length. The plain range radio has None in its place."""

    table: Floats
    trace: Bytes
    walls: Bytes
    heights: Floats
    cache: Records
    antennas: Records
    """One for each node, and then one for each jammer."""
    jammers: Records
    """As nodes."""
