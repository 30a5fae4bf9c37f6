"""A channel model of the user's own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swarmrig.api.guard import Guard, Malformed, patience_for
from swarmrig.api.user_code import class_name
from swarmrig.navigation.earth import Floats


class LinkModel:
    """Gives the chance that a frame crosses a link. The channel makes the draws, so runs still repeat."""

    params: Mapping[str, Any]
    """The scenario's `[params]`. It is set before the first call."""

    def delivery(self, senders_m: Floats, receivers_m: Floats, tick: int) -> ArrayLike:
        """A chance from 0 to 1 for each link. Both arrays have a row of east, north and up for each."""
        raise NotImplementedError(f"{type(self).__name__} needs a delivery(self, senders_m, receivers_m, tick) method")


class GuardedLinkModel:
    """A link model behind a guard, with its answers checked."""

    def __init__(self, reference: str, params: Mapping[str, Any], step_timeout_s: float) -> None:
        self._guard = Guard(f"the link model {class_name(reference)}", patience_for(reference, step_timeout_s))
        self._model = self._guard.call(0, self._guard.load(reference, LinkModel), may_refuse=True)
        self._model.params = params

    def delivery(self, senders_m: Floats, receivers_m: Floats, tick: int) -> Floats:
        return self._guard.call(tick, self._delivery, senders_m, receivers_m, tick)

    def _delivery(self, senders_m: Floats, receivers_m: Floats, tick: int) -> Floats:
        chances = np.asarray(self._model.delivery(senders_m, receivers_m, tick), np.float64)
        if chances.shape != (len(senders_m),):
            raise Malformed(f"delivery() returned the shape {chances.shape}; accepted: ({len(senders_m)},), one a link")
        if len(wrong := chances[~((chances >= 0) & (chances <= 1))]):
            raise Malformed(f"delivery() returned {wrong[0]:g}; accepted: chances from 0 to 1")
        return chances
