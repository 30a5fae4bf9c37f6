"""One vehicle of a rehearsal: the board's own code and join file, with a stand-in at the other end of the wire."""

from pathlib import Path

from swarmrig.link.join_file import JoinFile
from swarmrig.link.sortie import Sortie
from swarmrig.vehicle.autopilot.board import fly
from swarmrig.vehicle.autopilot.stand_in import Airframe, UdpStandIn


def main(airframe: Airframe, path: Path, folder: Path) -> None:
    joining = JoinFile.read(path)
    with UdpStandIn(airframe) as stand_in:
        fly(Sortie.from_plain(joining.sortie or {}, path).wired_to(stand_in.address), joining.broker, folder)
