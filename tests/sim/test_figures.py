"""The summary's lost vehicles, time aloft and agents' metrics."""

import csv
import io

import pytest
from flying import swarmrig_cli

import swarmrig

STRIP = {
    "world": {"size": [12, 3], "areas": [[1, 0]], "no_fly": 0},
    "fleet": {"vehicles": [[0, 0, "E"], [0, 2, "E"]], "motion": "rotor"},
}


class Straying(swarmrig.Agent):
    """uav1 visits the area in tick 6 and flies home. uav2 flies east for good, unless it is told to stay."""

    def step(self, observation, inbox):
        if self.briefing.name == "uav2":
            return swarmrig.Decision(None if self.briefing.params.get("stays") else "E")
        return swarmrig.Decision({6: "E", 7: "W"}.get(observation.tick))


class Counting(swarmrig.Agent):
    combine_metrics = {"ratio": "mean", "peak": "max", "least": "min", "level": "latest"}  # noqa: RUF012
    steps = 0

    def step(self, observation, inbox):
        self.steps += 1
        return swarmrig.Decision(
            metrics=dict.fromkeys(["steps", "peak", "least", "level"], self.steps) | {"ratio": 0.9}
        )


@pytest.mark.parametrize(
    ("keys", "outcome", "causes"),
    [
        ({}, "complete", {"battery": 1}),
        ({"fleet.return_home": True}, "failed", {"battery": 1}),
        ({"fleet.return_home": True, "params.stays": True}, "complete", {}),
        ({"fleet.return_home": True, "faults": [{"kind": "kill", "node": "uav2", "at": 2}]}, "complete", {"killed": 1}),
    ],
)
def test_a_vehicle_that_runs_dry_away_from_home_is_lost(keys, outcome, causes):
    summary = swarmrig.run(STRIP, {"fleet.endurance_ticks": [50, 3], **keys}, agent=Straying)
    assert (summary.outcome, summary.vehicles_lost, summary.vehicles_lost_by) == (outcome, len(causes), causes)


def test_ticks_aloft_counts_holds_and_not_the_dead():
    summary = swarmrig.run(STRIP, {"params.stays": True}, faults=["kill:uav2@2-4"], agent=Straying)
    assert (summary.ticks, summary.distance, summary.ticks_aloft, summary.vehicles_lost) == (6, 1, 10, 0)


def test_metrics_combine_as_the_agent_says_and_counts_outlive_a_restart(tmp_path):
    summary = swarmrig.run(STRIP, {"max_ticks": 10}, faults=["kill:uav2@5-7"], agent=Counting, out=tmp_path)
    assert summary.metrics == {"steps": 18, "level": 14, "peak": 10, "least": 1, "ratio": 0.9, "ratio_count": 2}
    rows = csv.DictReader(io.StringIO(swarmrig_cli("export", tmp_path, "--format=csv", "--table=metrics").stdout))
    steps = {int(row["tick"]): float(row["value"]) for row in rows if (row["node"], row["name"]) == ("uav2", "steps")}
    assert steps == {1: 1, 2: 2, 3: 3, 4: 4, 7: 1, 8: 2, 9: 3, 10: 4}


def test_an_unknown_way_to_combine_is_refused():
    class Odd(Counting):
        combine_metrics = {"ratio": "meen"}  # noqa: RUF012

    with pytest.raises(swarmrig.BadInput, match="did you mean mean"):
        swarmrig.run(STRIP, agent=Odd)
