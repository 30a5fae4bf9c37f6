"""A whole mission and its agent: visit the areas again and again until max_ticks, and recharge at the base.

swarmrig run examples/patrol.toml --view --speed 10
"""

from statistics import fmean

from swarmrig import Agent, BadInput, Decision, Gossip, Measure, MissionRules, Shape


class Patrol(MissionRules):
    """An area's age is the ticks since its last visit. The score is the mean age and the worst."""

    class Settings:
        fresh_ticks: int = 30

    recharges = True
    rank_by = "mean_age"

    def prepare(self):
        if not self.mission.areas or self.settings.fresh_ticks < 1:
            raise BadInput("a patrol needs world.areas, and patrol.fresh_ticks of 1 or more")

    def measures(self):
        return [Measure("Areas fresh", "Visited within fresh_ticks", "fresh", "areas")]

    def start(self):
        self.visited_at, self.mean_ages, self.worst_age = {}, [], 0

    def update(self):
        world = self.world
        for vehicle in world.flying:
            if vehicle.cell in world.areas:
                self.visited_at[vehicle.cell] = world.tick
            if vehicle.cell == self.mission.ground:
                world.recharge(vehicle)
        self.ages = {cell: world.tick - self.visited_at.setdefault(cell, world.tick) for cell in sorted(world.areas)}
        self.mean_ages.append(fmean(self.ages.values()))
        self.worst_age = max(self.worst_age, *self.ages.values())

    def places_needed(self):
        return {*self.world.areas, self.mission.ground}

    def progress(self):
        return {"fresh": sum(age <= self.settings.fresh_ticks for age in self.ages.values()), "areas": len(self.ages)}

    def shapes(self):
        for cell, age in self.ages.items():
            tone, name = ("done", "Fresh") if age <= self.settings.fresh_ticks else ("alert", "Overdue")
            words = f"last seen in tick {self.visited_at[cell]}"
            yield Shape("dot", [self.mission.position_m(cell)], tone, name, words)

    def reward(self, vehicle):
        return -sum(self.mean_ages) / len(self.mission.fleet)

    def figures(self):
        return {"mean_age": round(fmean(self.mean_ages), 3), "worst_age": self.worst_age}


class Patroller(Agent):
    """Flies to the stalest area that no teammate is bound for, and turns home while its battery allows."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.gossip = Gossip(briefing)
        self.seen_at, self.goal = {}, None

    def step(self, observation, inbox):
        gossip, chart, base = self.gossip, self.gossip.chart, self.briefing.mission.ground
        gossip.listen(observation, inbox)
        if observation.on_area:
            self.seen_at[chart.number(observation.cell)] = observation.tick
        for bulletin in gossip.bulletins().values():
            for number, tick in bulletin.value.items():
                self.seen_at[number] = max(tick, self.seen_at.get(number, 0))
        if observation.on_area:
            gossip.post(self.seen_at)
        if self.goal in (None, base, observation.cell) or self.is_taken(self.goal, only_by_seniors=True):
            self.goal = self.choose(observation) or base
        elif not self.can_afford(observation, self.goal):
            self.goal = base
        move = chart.navigator.next_move(observation, self.goal)
        return Decision(move, gossip.speak(observation, move, [self.goal]))

    def choose(self, here):
        chart = self.gossip.chart

        def worth(area):
            age = here.tick - self.seen_at.get(chart.number(area), 0)
            return age / (chart.navigator.distance(here, area) + chart.spacing)

        free = [area for area in chart.open_areas() if area != here.cell and not self.is_taken(area)]
        return max((area for area in free if self.can_afford(here, area)), key=worth, default=None)

    def is_taken(self, area, only_by_seniors=False):
        peers, number = self.gossip.peers, self.gossip.chart.number(area)
        rivals = (node for node, seen in peers.latest.items() if seen.goal == number and peers.in_touch(node))
        return any(node < peers.me or not only_by_seniors for node in rivals)

    def can_afford(self, here, area):
        distance = self.gossip.chart.navigator.distance
        trip = distance(here, area) + distance(area, self.briefing.mission.ground)
        return trip + 5 < (here.battery_ticks or float("inf"))

    def belief(self):
        return {"peers": self.gossip.belief()["peers"], "route": [self.goal]}
