"""A mission's rules behind a guard, and the plain data that they hand over before the flight."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from swarmrig.api.agent import Combining, Decision
from swarmrig.api.drawing import Figures, Measure, Shape
from swarmrig.api.guard import Guard, Malformed, checked_figures
from swarmrig.api.rules import MissionRules, Needs, Verdict
from swarmrig.api.world import TrueVehicle
from swarmrig.files.plain import pack, plain, unpack

Tracks = dict[str, list[tuple[float, float]]]
"""By vehicle, places in metres east and north."""
_VIEWS_OWN = frozenset(Figures._fields)


class MissionProfile(NamedTuple):
    """All that anything but the sim knows of a mission's rules. A recording holds it, so opening one runs no code."""

    task: Mapping[str, Any]
    tasks: Mapping[str, Mapping[str, Any]]
    """By node, for those that are told something of their own."""
    needs: Needs
    measures: Sequence[Measure]
    facts: Mapping[str, Any]
    takes_new_areas: bool
    recharges: bool
    stations: Mapping[str, str] = {}
    """By strategy, the ground station that its class names. It is kept here for the same reason."""
    combining: Mapping[str, Combining] = {}
    """What the agents' classes say in `combine_metrics`."""

    @classmethod
    def from_plain(cls, stored: Sequence[Any]) -> "MissionProfile":
        task, tasks, needs, measures, *rest = stored
        return cls(task, tasks, Needs(*needs), [Measure(*measure) for measure in measures], *rest)


class GuardedRules:
    """Calls the rules, and checks and copies what they return."""

    def __init__(self, guard: Guard, rules: MissionRules) -> None:
        self.guard, self.rules = guard, rules
        self.senses = type(rules).sense is not MissionRules.sense
        self._progress: Mapping[str, Any] = {}
        self._listed: object = ()
        self._shapes: dict[Shape, None] = {}

    def profile(self) -> MissionProfile:
        return self.guard.call(0, self._profile, may_refuse=True)

    def plan(self, ticks: int) -> Tracks | None:
        return self.guard.call(0, self._plan, ticks, may_refuse=True)

    def sense(self, tick: int) -> Mapping[str, Any]:
        return self.guard.call(tick, self._sense)

    def hear(self, tick: int, node: str, decision: Decision) -> None:
        self.guard.call(tick, self.rules.hear, node, decision)

    def judge(self, tick: int) -> Verdict | None:
        return self.guard.call(tick, self._judge)

    def picture(self, tick: int) -> tuple[Mapping[str, Any], Sequence[Shape], Sequence[Shape]]:
        """The progress, and the shapes drawn and erased since the last call."""
        return self.guard.call(tick, self._picture)

    def reward(self, tick: int, vehicle: TrueVehicle) -> float:
        return self.guard.call(tick, lambda: float(self.rules.reward(vehicle)))

    def figures(self, tick: int) -> dict[str, Any]:
        """With the `flaw`, if there is one. Rules that have failed are asked nothing more."""
        return {} if self.guard.has_failed else self.guard.call(tick, self._figures)

    def _profile(self) -> MissionProfile:
        rules = self.rules
        told = rules.brief_all(), {node: task for node in rules.mission.nodes if (task := rules.brief(node))}
        # As JSON gives them back, which is how a briefing reaches another process.
        task, tasks, facts = json.loads(json.dumps((*told, rules.facts()), default=plain))
        if not all(isinstance(each, dict) for each in (task, facts, *tasks.values())):
            raise Malformed("brief_all(), brief() and facts() each return a dict")
        own, usual = rules.measures(), MissionRules.measures(rules)
        if len(own) > len(usual) or not all(isinstance(measure, Measure) for measure in own):
            raise Malformed(f"measures() returned {own!r:.60}, not a list of up to {len(usual)} Measures")
        measures = *own, *usual[len(own) :]
        stored = task, tasks, rules.needs(), measures, facts, rules.takes_new_areas, rules.recharges
        return MissionProfile.from_plain(unpack(pack(stored)))

    def _plan(self, ticks: int) -> Tracks | None:
        if (tracks := self.rules.plan(ticks)) is None:
            return None
        if not isinstance(tracks, Mapping) or not tracks.keys() <= self.rules.starts.keys():
            raise Malformed(f"plan() returned {tracks!r:.60}, not a dict by vehicle name")
        return {name: [(float(place[0]), float(place[1])) for place in track] for name, track in tracks.items()}

    def _sense(self) -> Mapping[str, Any]:
        sensed = unpack(pack(self.rules.sense()))  # a copy, and the same as another process would get
        if not isinstance(sensed, dict) or not sensed.keys() <= self.rules.mission.node_number.keys():
            raise Malformed(f"sense() returned {sensed!r:.60}, not a dict by node name")
        return sensed

    def _judge(self) -> Verdict | None:
        self.rules.update()
        if (verdict := self.rules.outcome()) is not None and verdict not in get_args(Verdict):
            raise Malformed(f"outcome() returned {verdict!r:.60}; accepted: None, {', '.join(get_args(Verdict))}")
        return verdict

    def _picture(self) -> tuple[Mapping[str, Any], Sequence[Shape], Sequence[Shape]]:
        given, listed = self.rules.progress(), self.rules.shapes()
        if given != self._progress:
            self._progress = checked_figures(given, "progress()")
            if taken := _VIEWS_OWN.intersection(self._progress):
                raise Malformed(f"progress() gives {min(taken)}, which the view counts itself; choose another name")
        progress = self._progress
        if listed is self._listed and type(listed) is tuple:
            return progress, (), ()
        before, self._listed, self._shapes = self._shapes, listed, dict.fromkeys(listed)
        drawn = [shape for shape in self._shapes if shape not in before]
        if strays := [shape for shape in drawn if type(shape) is not Shape]:
            raise Malformed(f"shapes() holds {strays[0]!r:.60}, not a Shape")
        return progress, drawn, [shape for shape in before if shape not in self._shapes]

    def _figures(self) -> dict[str, Any]:
        figures, flaw = checked_figures(self.rules.figures(), "figures()"), self.rules.flaw()
        return {**figures, "flaw": str(flaw)} if flaw else figures
