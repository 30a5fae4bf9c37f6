"""What a picture needs from all the ticks before the one that it shows."""

import math
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from swarmrig.api.drawing import Shape
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import Cell
from swarmrig.recording.mcap_file import Recording
from swarmrig.view.scenes import Scene, scenes_of


class History:
    """A whole recording, reduced to what pictures show."""

    def __init__(self, recording: Recording, shown: Container[int]) -> None:
        self.setup, self.summary, self.is_cut_off = recording.setup, recording.summary, recording.is_cut_off
        self.scenes: list[Scene] = []
        """Only those of the ticks that are shown."""
        self.figures: list[dict[str, Any]] = []
        self.shapes: dict[int, Sequence[Shape]] = {}
        """For each tick that is shown, the mission's."""
        self.new_no_fly: dict[Cell, int] = {}
        self.faults: dict[int, tuple[int, float, str]] = {}
        """When each began and ended, and what it was."""
        places, shapes = [], dict[int, Shape]()
        for scene in scenes_of(recording):
            places.append(scene.points)
            for number in scene.erased:
                del shapes[number]
            shapes |= scene.drawn
            self.figures.append(scene.figures)
            self._note(scene)
            if scene.record.tick in shown:
                self.scenes.append(scene)
                self.shapes[scene.record.tick] = list(shapes.values())
        if not self.scenes:
            raise BadInput("the recording was cut off before its first tick, so there is nothing to draw")
        self.places = np.array(places)
        """By tick and node."""

    def _note(self, scene: Scene) -> None:
        tick = scene.record.tick
        for (kind, _, cell, fault, _), words in scene.events:
            if cell and kind == "new_no_fly":
                self.new_no_fly[cell] = tick
            elif fault is not None and kind == "fault":
                self.faults[fault] = tick, math.inf if fault in scene.faults else tick, words
            elif fault is not None:
                began, _, what = self.faults[fault]
                self.faults[fault] = began, tick, what
