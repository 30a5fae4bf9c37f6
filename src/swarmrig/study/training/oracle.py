"""The thesis's assumption that every visit is known to all at once. It goes round the radio, so it is for studies."""

from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Summary
from swarmrig.scenario.setup import Setup
from swarmrig.sim.inproc import LocalNodes, local_channel
from swarmrig.sim.simulation import Simulation
from swarmrig.vehicle.survey.surveyor import Surveyor


def fly_with_oracle(setup: Setup) -> Summary:
    """Fly a built-in survey strategy in this process, marking each visit on every vehicle's chart as it happens."""
    nodes, simulation = LocalNodes(setup), Simulation(setup, local_channel(setup))
    visited = _visits(simulation)
    while simulation.outcome is None:
        turn = simulation.observe(nodes.rearrange)
        visited |= _visits(simulation)
        for harness in nodes.harnesses.values():
            if isinstance(agent := harness.agent, Surveyor) and len(agent.chart.visited) < len(visited):
                for area in visited:
                    agent.chart.visit(area)
        simulation.apply(nodes.decide(turn))
        visited |= _visits(simulation)
    return simulation.summary()


def _visits(simulation: Simulation) -> dict[Cell, None]:
    """Those of the current tick so far, in order."""
    return {event.cell: None for event in simulation.world.events if event.kind == "visited" and event.cell}
