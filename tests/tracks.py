"""A watcher that keeps a run's records, for the tests of flight."""

import numpy as np

from swarmrig import Watcher


class Track(Watcher):
    def start(self, setup):
        self.mission, self.records = setup.mission, []

    def watch(self, record):
        self.records.append(record)

    def of(self, node=0):
        return np.array([record.positions_m()[node] for record in self.records])

    def seen(self, node=0):
        return [record.observations[node] for record in self.records[1:]]
