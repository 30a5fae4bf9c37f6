"""One vehicle of a rehearsal: the board's own code and join file, with a stand-in at the other end of the wire."""

from pathlib import Path

from swarmrig.node.field_config import FieldConfig
from swarmrig.node.join_file import JoinFile
from swarmrig.vehicle.autopilot.board import fly
from swarmrig.vehicle.autopilot.stand_in import StandInSettings, UdpStandIn


def main(airframe: StandInSettings, path: Path, folder: Path) -> None:
    joining = JoinFile.read(path)
    with UdpStandIn(airframe) as stand_in:
        fly(FieldConfig.from_plain(joining.field_config or {}, path).wired_to(stand_in.address), joining.broker, folder)
