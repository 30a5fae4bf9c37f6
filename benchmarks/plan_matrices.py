"""`plan_matrix` on TSPLIB tours and on the min-max multiple travelling salesman cases made from them."""

import csv
from statistics import mean

import numpy as np
from _planning import data_folder, verdict

from swarmrig.groundstation.planner import plan_matrix, warm_up

# The optimum, our seconds, and the gap allowed.
TOURS = {
    "eil51": (426, 1, 0),
    "berlin52": (7542, 1, 0),
    "eil76": (538, 1, 0),
    "rat99": (1211, 1, 0),
    "kroA100": (21282, 1, 0),
    "a280": (2579, 2, 0.01),
    "pr1002": (259045, 10, 0.02),
}


def distances(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    points = np.array([row[1:] for row in rows if row and row[0].isdigit()], float)
    return np.linalg.norm(points[:, None] - points, axis=2)


def main():
    folder = data_folder(__doc__) / "tsplib"
    if not folder.is_dir():
        print(f"Skipped: there are no TSPLIB files in {folder}. Give their parent folder with --data.")
        return
    warm_up()
    for name, (optimum, seconds, allowed) in TOURS.items():
        made = plan_matrix(np.floor(distances(folder / f"{name}.tsp") + 0.5), seconds=seconds)
        gap = made.distance / optimum - 1
        print(f"{name:10}{made.distance:8.0f} in {made.seconds:5.2f} s: {gap:.2%} above the optimum", end="")
        print(f" (target {allowed:.0%}): {verdict(gap <= allowed)}", flush=True)
    gaps = []
    with (folder / "mtsp_minmax.csv").open() as file:
        for row in csv.DictReader(file):
            name, salesmen, lowest = row["instance"], int(row["salesmen"]), float(row["lowest_seen"])
            made = plan_matrix(distances(folder / f"{name}.tsp"), [0] * salesmen, objective="makespan", seconds=2)
            gaps.append(made.makespan / lowest - 1)
            print(f"{name:10}{salesmen} salesmen: longest tour {made.makespan:8.2f}, lowest known {lowest:8.2f}")
    print(
        f"min-max in 2 s: mean gap {mean(gaps):.3%}, worst {max(gaps):.2%} (target 1%): {verdict(mean(gaps) <= 0.01)}"
    )


if __name__ == "__main__":
    main()
