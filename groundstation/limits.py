"""The largest tasks that the planners take. This is apart from them so that a scenario is refused before they load."""

from swarmrig.errors import BadInput

MOST_SITES = 6000  # the tables then take some 2 GB
_MOST_TRAILS = 50_000_000  # 400 MB of pheromone


def check_size(areas: int, vehicles: int, planner: str = "macs") -> None:
    task = f"{areas:,} areas and {vehicles:,} vehicles are too many"
    if areas and areas + vehicles > MOST_SITES:
        raise BadInput(f"{task} to plan for; accepted: {MOST_SITES:,} in all")
    if planner == "macs-thesis" and (vehicles + 24) * (areas + vehicles) * areas > _MOST_TRAILS:
        raise BadInput(f"{task} for macs-thesis; use macs")
