"""Ways to get from team-q's choice of area to a move, all with the shipped weights."""

from operator import mul
from statistics import fmean

from _surveys import RADIOS

import swarmrig
from swarmrig.vehicle.survey import feature_q
from swarmrig.vehicle.survey.team_q import TeamQ
from swarmrig.vehicle.survey.weights import shipped

SEEDS = range(1, 41)


class ShortestPath(TeamQ):
    def steer(self, here):
        super().steer(here)
        return self.chart.navigator.next_move(here, self.goals[0]) if self.goals else None


class NoCommitment(ShortestPath):
    """One valuer, asked afresh before each move, as in Feature-Q."""

    def steer(self, here):
        self.forget_goal()
        return super().steer(here)


class FeatureQFlies(TeamQ):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.pilot = feature_q.FeatureQ(briefing)
        self.pilot.chart = self.chart
        self.weights = [shipped("feature-q")["learners"][0][name] for name in feature_q.FEATURES]

    def steer(self, here):
        if (move := super().steer(here)) is None or self.is_stalled:
            return move
        return max(here.safe_moves, key=lambda move: self.value(here, move))

    def value(self, here, move):
        return sum(map(mul, self.weights, self.pilot.features(here, move, self.goals[:1])))


VARIANTS = {
    "one valuer, before every move": NoCommitment,
    "area, then the shortest path": ShortestPath,
    "area, then Feature-Q flies": FeatureQFlies,
    "area, then a learnt approach (team-q)": TeamQ,
}

if __name__ == "__main__":
    for name, agent in VARIANTS.items():
        runs = [swarmrig.run("standard", {**RADIOS["240 m, loss 0.3"], "seed": seed}, agent=agent) for seed in SEEDS]
        done = [run for run in runs if run.outcome == "complete"]
        cost, ticks = fmean(run.cost for run in done), fmean(run.ticks for run in done)
        print(f"{name:40}complete {len(done)}/{len(runs)}  cost {cost:.1f}  ticks {ticks:.1f}", flush=True)
