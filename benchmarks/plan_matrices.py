"""`plan_matrix` on TSPLIB tours, and on min-max cases with several salesmen.

A tour is set beside its proven optimum. The min-max cases are made from TSPLIB instances, get 2 s each, and are set
beside the lowest known length of the longest tour. The search uses two threads.
"""

import csv
from statistics import mean

import numpy as np
from _data import DATA
from _markdown import table

from swarmrig.groundstation.planner import plan_matrix, warm_up

FOLDER = DATA / "tsplib"
TOURS = {  # the optimum, and our seconds
    "eil51": (426, 1),
    "berlin52": (7542, 1),
    "eil76": (538, 1),
    "rat99": (1211, 1),
    "kroA100": (21282, 1),
    "a280": (2579, 2),
    "pr1002": (259045, 10),
}


def distances(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    points = np.array([row[1:] for row in rows if row and row[0].isdigit()], float)
    return np.linalg.norm(points[:, None] - points, axis=2)


def tours():
    for name, (optimum, seconds) in TOURS.items():
        made = plan_matrix(np.floor(distances(FOLDER / f"{name}.tsp") + 0.5), seconds=seconds)
        yield name, seconds, f"{made.distance / optimum - 1:.2%}"


def min_max_gaps():
    for row in csv.DictReader((FOLDER / "mtsp_minmax.csv").read_text().splitlines()):
        matrix, starts = distances(FOLDER / f"{row['instance']}.tsp"), [0] * int(row["salesmen"])
        yield plan_matrix(matrix, starts, objective="makespan", seconds=2).makespan / float(row["lowest_seen"]) - 1


def main():
    if not FOLDER.is_dir():
        print("There are no figures, since the reference data has no folder `tsplib`.")
        return
    warm_up()
    table(["tour", "seconds", "above the optimum"], tours())
    gaps = list(min_max_gaps())
    print(f"Over {len(gaps)} min-max cases the mean gap is {mean(gaps):.2%}, and the worst is {max(gaps):.2%}.")


if __name__ == "__main__":
    main()
