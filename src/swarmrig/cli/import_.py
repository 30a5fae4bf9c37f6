"""`swarmrig import`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from swarmrig.cli.options import JsonOption, SetOption, json_output, overrides_from
from swarmrig.errors import BadInput
from swarmrig.files.new_files import check_new, write_new
from swarmrig.navigation.earth import LatLon
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare


def _files(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=f"A file whose polygons are {meaning}. May be repeated.")


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...", help="Missions, zones or points: .plan, WPL, GeoJSON, KML, GPX, Shapefile, CSV, ..."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A new .toml file. Without it, the scenario is printed.")] = None,
    no_fly: Annotated[list[Path] | None, _files("to be kept out of")] = None,
    fence: Annotated[list[Path] | None, _files("to be kept inside")] = None,
    survey: Annotated[list[Path] | None, _files("to be surveyed")] = None,
    home: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Where the fleet starts.")] = None,
    radius_km: Annotated[float | None, typer.Option(help="Visit only what is this near home.")] = None,
    cell_m: Annotated[float | None, typer.Option(help="A cell's side. The default suits the site.")] = None,
    swath_m: Annotated[float | None, typer.Option(help="The distance between a survey's areas.")] = None,
    speed_mps: Annotated[float | None, typer.Option(help="The vehicles' speed.")] = None,
    altitude_m: Annotated[float | None, typer.Option(help="The lowest vehicle's height above home.")] = None,
    clearance_m: Annotated[
        float | None, typer.Option(help="What routes keep from zones. The default suits the airframe.")
    ] = None,
    terrain: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="An SRTM tile or a GeoTIFF of heights. May be repeated.")
    ] = None,
    vehicles: Annotated[int | None, typer.Option("--vehicles", "-n", help="The fleet's size.")] = None,
    drop_blocked: Annotated[
        bool, typer.Option("--drop-blocked", help="List and leave out the waypoints that cannot be flown to.")
    ] = False,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a scenario from mission, zone and point files, and say what was taken and what was left out."""
    from swarmrig.geo.importing import ImportOptions, import_site  # `--help` does without shapely

    if out:
        check_new(out, [".toml"])
    options = ImportOptions(
        no_fly=no_fly or (),
        fence=fence or (),
        survey=survey or (),
        home=None if home is None else _home(home),
        radius_km=radius_km,
        cell_m=cell_m,
        swath_m=swath_m,
        speed_mps=speed_mps,
        altitude_m=altitude_m,
        drop_blocked=drop_blocked,
        clearance_m=clearance_m,
        terrain=terrain or (),
    )
    overrides = overrides_from(settings) | ({} if vehicles is None else {"fleet.vehicles": vehicles})
    tables, report = import_site(files or (), options, overrides)
    scenario = load_scenario(tables, overrides)
    prepare(scenario)
    comments = (line for entry in report for line in textwrap.wrap(entry, 118, subsequent_indent="  "))
    text = "".join(f"# {line}\n" for line in comments) + "\n" + scenario.to_toml()
    with json_output(as_json) as print_json:
        if out:
            write_new(out, [text.encode()])
            print(*report, f"wrote {out}; fly it with: swarmrig run {out}", sep="\n")
        elif not as_json:
            print(text, end="")
        print_json({"report": report, "scenario": scenario.to_plain()})


def _home(text: str) -> LatLon:
    try:
        latitude, longitude = map(float, text.replace(",", " ").split())
    except ValueError:
        raise BadInput(f"--home {text}: write LAT,LON in degrees, such as 47.3977,8.5456") from None
    return latitude, longitude
