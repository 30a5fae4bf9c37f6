"""The thesis's assumption that every visit is known to all at once. It goes round the radio, so it is for studies."""

from swarmrig.recording.record import Summary
from swarmrig.scenario.setup import Setup
from swarmrig.sim.inproc import LocalNodes, local_channel
from swarmrig.sim.simulation import Simulation
from swarmrig.vehicle.survey.surveyor import Surveyor


def fly_with_oracle(setup: Setup) -> Summary:
    """Fly a built-in survey strategy in this process, marking each visit on every vehicle's chart as it happens."""
    crew, flight = LocalNodes(setup), Simulation(setup, local_channel(setup))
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
