"""Right of way, from sensing alone.

A vehicle enters only a cell that is empty, so it can neither swap with another nor run into one that has frozen. Of the
vehicles beside an empty cell just one may enter it, by turns. They are all within two cells of each other, so each sees
the same list and picks the same one. The turn passes on every tick, so one that never moves blocks nobody for long.
Only the tick and the places of the vehicles relative to each other count: a drifting fix changes nothing.
"""

from collections.abc import Sequence

from swarmrig.navigation.grid import Cell


def may_enter(cell: Cell, own: Cell, nearby: Sequence[Cell], tick: int) -> bool:
    """`cell` is beside `own`."""
    x, y = cell
    rivals = [other for other in nearby if -1 <= other[0] - x <= 1 and -1 <= other[1] - y <= 1]
    return cell not in rivals and sum(other < own for other in rivals) == tick % (len(rivals) + 1)
