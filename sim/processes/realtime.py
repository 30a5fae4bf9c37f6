"""The nodes of `realtime`: ticks follow the wall clock, and nobody is waited for.

A node that has not answered when its tick ends holds, and gets no new turn until it has. Its move is then stale and is
dropped, but its frames are sent, and its next turn brings all the mail and notices that it missed. So lateness is
counted as lateness, and never as something that the radio did.
"""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from swarmrig.api.agent import Decision, Notice, Observation
from swarmrig.api.mission import GROUND
from swarmrig.sim.processes.lockstep import LockstepNodes
from swarmrig.sim.processes.node_proxy import NodeProxy
from swarmrig.sim.schedule import NodeChanges
from swarmrig.sim.simulation import TickInputs

_MAX_BACKLOG = 256  # ticks of mail kept for one node; well inside its mailbox
_NOTICEABLE_LATE_SHARE = 0.01


class RealtimeNodes(LockstepNodes):
    """The nodes as processes, on the wall clock."""

    def __init__(self, *parts: Any, period_s: float) -> None:
        super().__init__(*parts)
        self._period_s, self._tick_ends = period_s, 0.0
        self._mail: dict[NodeProxy, list[bytes]] = {}
        self._notices: dict[NodeProxy, tuple[Notice, ...]] = {}
        self._late, self._counts = Counter[str](), Counter[str]()
        self._lag_s = self._worst_lag_s = 0.0
        self._has_warned = False

    def rearrange(self, tick: int, changes: NodeChanges) -> None:
        for node in changes.killed:
            self._mail.pop(self.proxies[node], None)
            self._notices.pop(self.proxies[node], None)
        super().rearrange(tick, changes)

    def decide(self, turn: TickInputs) -> Sequence[Decision]:
        proxies = [self.proxies[node] for node in turn.nodes]
        self._begin_tick()
        asked = {proxy for proxy, seen in zip(proxies, turn.observations, strict=True) if self._offer(proxy, seen)}
        self._server.wait(lambda: False, self._tick_ends)
        self._server.pump(0)
        self._channel.posted = []
        decisions = [self._decision(proxy, proxy in asked) for proxy in proxies]
        self._warn_once()
        return decisions

    def excuse(self, seconds: float) -> None:
        """A pause is no lag."""
        if self._tick_ends and seconds > self._period_s / 2:  # anything shorter is part of the tick's work
            self._tick_ends += seconds

    def figures(self) -> dict[str, Any]:
        late_moves = self._late.total() - self._late[GROUND]
        return super().figures() | {
            "late_moves": late_moves,
            "late_share": round(late_moves / max(self._counts["moves"], 1), 6),
            "late_by_node": dict(self._late),
            "absent_moves": self._counts["absent"],
            "batches_missed": sum(proxy.batches_missed for proxy in self.proxies),
            "lag_seconds": round(self._lag_s, 3),
            "worst_lag_seconds": round(self._worst_lag_s, 3),
        }

    def _settle(self) -> None:
        """A local node is back in a moment, which is better spent than a tick of its mail."""
        waited_for = [proxy for proxy in self.proxies if proxy.is_alive and not proxy.is_remote]
        until = time.monotonic() + self._period_s / 2
        self._server.wait(lambda: all(proxy.is_ready or proxy.is_frozen for proxy in waited_for), until)

    def _begin_tick(self) -> None:
        """The nodes always get half a tick at least. Time that this adds is lag, and is not made up for by a rush."""
        now = time.monotonic()
        began = self._tick_ends or now
        lag_s = max(now - began - self._period_s / 2, 0.0)
        self._lag_s, self._worst_lag_s = self._lag_s + lag_s, max(self._worst_lag_s, lag_s)
        self._tick_ends = began + self._period_s + lag_s

    def _offer(self, proxy: NodeProxy, observation: Observation) -> bool:
        """Give it this turn if it is free, or else keep what it must not miss."""
        mail = self._mail.setdefault(proxy, [])
        if proxy.name in self._channel.due:
            mail.append(self._channel.due[proxy.name])
        lost = max(len(mail) - _MAX_BACKLOG, 0) if proxy.is_ready else len(mail)
        proxy.batches_missed += lost
        del mail[:lost]
        notices = self._notices.pop(proxy, ()) + observation.notices
        if proxy.turn or proxy.answer or not proxy.is_ready:
            self._notices[proxy] = notices
            return False
        proxy.turn = observation._replace(notices=notices), self._mail.pop(proxy)
        proxy.advance()
        return True

    def _decision(self, proxy: NodeProxy, was_asked: bool) -> Decision:
        answer = proxy.answer
        self._counts["moves"] += proxy.name != GROUND
        if not (answer or proxy.turn):
            self._counts["absent"] += proxy.name != GROUND
        elif not (answer and was_asked):
            self._late[proxy.name] += 1
        if not answer:
            return Decision()
        decision = proxy.take_decision()
        if not was_asked:
            decision.move = decision.path_m = decision.velocity_mps = None
        return decision

    def _warn_once(self) -> None:
        late_moves = self._late.total() - self._late[GROUND]
        is_slow = late_moves > _NOTICEABLE_LATE_SHARE * self._counts["moves"] or self._lag_s > self._period_s
        if is_slow and not self._has_warned:
            self._has_warned = True
            logging.getLogger("swarmrig").warning(
                "swarmrig: not keeping up with a tick every %g s: by tick %d, %d moves were late and the sim was "
                "%.1f s behind. A late move is a hold, and is not radio loss.",
                *(self._period_s, self._server.tick, late_moves, self._lag_s),
            )
