"""The thesis's assumption that every visit is known to all at once. It goes round the radio, so it is for studies."""

from swarmrig.formats.record import Summary
from swarmrig.formats.setup import Setup
from swarmrig.sim.flight import Flight
from swarmrig.sim.inproc import LocalCrew, local_channel
from swarmrig.vehicle.surveyor import Surveyor


def fly_with_oracle(setup: Setup) -> Summary:
    """Fly a built-in survey strategy in this process, marking each visit on every vehicle's chart as it happens."""
    crew, flight = LocalCrew(setup), Flight(setup, local_channel(setup))
    crew.board()
    while flight.outcome is None:
        turn = flight.observe(crew.rearrange)
        for harness in crew.harnesses.values():
            if isinstance(agent := harness.agent, Surveyor) and len(agent.chart.visited) < len(
                flight.survey.visited_at
            ):
                for area in flight.survey.visited_at:
                    agent.chart.visit(area)
        flight.apply(crew.decide(turn))
    return flight.summary()
