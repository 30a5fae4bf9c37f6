"""PyVRP and OR-Tools on a survey with open routes. They are handed the whole table of legs, outside their time."""

import numpy as np
import pyvrp
from ortools.constraint_solver import pywrapcp, routing_enums_pb2
from pyvrp.stop import MaxRuntime

from swarmrig.groundstation.planner.kernels.units import TOO_LONG, in_cells
from swarmrig.groundstation.planner.leg_lengths import LegMeasurer
from swarmrig.navigation.grid import HEADING_NUMBER

PER_CELL, IMPOSSIBLE = 100_000, 10**10


class Survey:
    """Nodes are each area on each heading (a rotor has one), then the starts, then one end that is free to reach."""

    def __init__(self, mission, starts):
        airspace, measurer = mission.airspace, LegMeasurer(mission.airspace)
        areas = np.array([airspace.index(area) for area in mission.areas])
        origins = np.array([airspace.index(start.cell) for start in starts.values()])

        def turning(sources, headings):
            targets = np.tile(areas, (len(sources), 1))
            legs = measurer.outbound(sources, headings, targets, np.full(len(sources), np.inf), np.zeros(targets.shape))
            return legs.swapaxes(1, 2).reshape(-1, 8 * len(areas))

        if mission.fleet[0].motion == "rotor":
            legs = measurer.direct(np.concatenate([areas, origins]), areas, len(areas))
        else:
            headings = np.array([HEADING_NUMBER[start.heading] for start in starts.values()])
            legs = np.vstack([turning(areas, None), turning(origins, headings)])
        self.nodes, self.end = legs.shape[1], len(legs)
        self.groups = np.arange(self.nodes).reshape(len(areas), -1).tolist()
        self.table = np.zeros((self.end + 1, self.end + 1), np.int64)
        self.table[:-1, : self.nodes] = np.where(legs < TOO_LONG, np.round(in_cells(legs) * PER_CELL), IMPOSSIBLE)
        np.fill_diagonal(self.table, 0)

    def by_pyvrp(self, seconds):
        vehicles, alone = self.end - self.nodes, len(self.groups[0]) == 1
        clients = [
            pyvrp.Client(location=node, required=alone, group=None if alone else area)
            for area, group in enumerate(self.groups)
            for node in group
        ]
        data = pyvrp.ProblemData(
            [pyvrp.Location(0, 0)] * len(self.table),
            clients,
            [pyvrp.Depot(location=node) for node in range(self.nodes, self.end + 1)],
            [pyvrp.VehicleType(1, start_depot=vehicle, end_depot=vehicles) for vehicle in range(vehicles)],
            [self.table],
            [0 * self.table],
            [] if alone else list(map(pyvrp.ClientGroup, self.groups)),
        )
        return pyvrp.solve(data, MaxRuntime(seconds), collect_stats=False).cost() / PER_CELL

    def by_ortools(self, seconds):
        starts = list(range(self.nodes, self.end))
        indexes = pywrapcp.RoutingIndexManager(len(self.table), len(starts), starts, [self.end] * len(starts))
        model = pywrapcp.RoutingModel(indexes)
        model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(self.table.tolist()))
        for group in self.groups if len(self.groups[0]) > 1 else []:
            model.AddDisjunction(list(map(indexes.NodeToIndex, group)), 10 * IMPOSSIBLE)
        settings = pywrapcp.DefaultRoutingSearchParameters()
        settings.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
        settings.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
        settings.time_limit.FromMilliseconds(round(1000 * seconds))
        found = model.SolveWithParameters(settings)
        return found.ObjectiveValue() / PER_CELL if found else np.inf
