"""What goes into a study's report."""

import json
import shlex
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from swarmrig.files.plain import plain
from swarmrig.files.toml_reading import parse_value
from swarmrig.recording.mcap_file import SCENARIO_FILE
from swarmrig.scenario.site import FLAT_GROUND
from swarmrig.study.design import Setting
from swarmrig.study.journal import REPORT_FILE, Journal
from swarmrig.study.report import charts
from swarmrig.study.report.pages import PAGES
from swarmrig.study.results import COMPLETION, OUTCOMES, Results
from swarmrig.study.statistics import CONFIDENCE, Comparison

_MOST_CHARTED, _MOST_IN_TABLE, _MOST_RIVALS_PAIRED, _MOST_SEEDS_LISTED = 9, 6, 12, 200
_USUAL_FIGURES = ("ticks", "ticks_to_form", "collisions", "bytes_sent")


class _Chart(NamedTuple):
    name: str
    pictures: list[str]
    is_wide: bool
    is_pair: bool


class _Test(NamedTuple):
    title: str
    rivals: list[Any]
    comparison: Comparison
    finished: list[int]


def write_report(journal: Journal, results: Results, finding: str | None = None) -> None:
    """`finding` is a sentence to lead with."""
    design, names, tests = results.design, _figures_shown(results), list(_tests(results))
    page = PAGES.get_template("study.html").generate(
        design=design,
        results=results,
        finding=finding or _verdict(results, tests),
        caveat=FLAT_GROUND if design.base.world.origin else None,
        outcomes={outcome: count for outcome in OUTCOMES[1:] if (count := results.count(outcome))},
        charts=[_chart(results, name) for name in (COMPLETION, *names)[:_MOST_CHARTED]],
        completion=results.estimates(COMPLETION),
        means={name: results.estimates(name) for name in names[:_MOST_IN_TABLE]},
        tests=tests,
        most_rivals=_MOST_RIVALS_PAIRED,
        commands=[rerun_command(journal.folder, setting) for setting in design.settings],
        worst_seeds=lambda number: _worst_seeds(results, number),
        scenario=design.base.to_toml().strip(),
    )
    with journal.replacing(REPORT_FILE) as file:
        file.writelines(page)


def rerun_command(folder: Path, setting: Setting) -> str | None:
    """It lacks only the seed's number. None for a class from Python, which no command can name."""
    if setting.trial.agent:
        return None
    settings: list[str] = []
    for key, value in setting.overrides.items():
        settings += (
            "--set",
            f"{key}={value if isinstance(value, str) and parse_value(value) == value else _toml(value)}",
        )
    scenario = str((folder / SCENARIO_FILE).absolute())
    return shlex.join(["swarmrig", "run", scenario, "--mode", "lockstep", *settings]) + " --set seed="


def _toml(value: Any) -> str:
    """A value on one line, as `--set` reads it."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str | int | float):
        return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")
    return _toml(inner) if isinstance(inner := plain(value), dict | int | float) else f"[{','.join(map(_toml, inner))}]"


def _figures_shown(results: Results) -> list[str]:
    asked = [name for name in results.design.shown if name != COMPLETION]
    for name in asked:
        results.check_name(name, "--show")
    names = dict.fromkeys([*asked, results.main_figure, *_USUAL_FIGURES[:1], *sorted(results.metrics), *_USUAL_FIGURES])
    return [name for name in names if name in results.figures]


def _chart(results: Results, name: str) -> _Chart:
    with charts.styled(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of letters that matplotlib's font lacks: the browser draws them with its own
        pictures = list(filter(None, (charts.curves(results, name), charts.heat_maps(results, name))))
        is_pair = len(pictures) > 1 and all(len(picture.axes) <= 2 for picture in pictures)
        is_wide = is_pair or len(pictures[0].axes) > 1
        return _Chart(name, list(map(charts.svg_of, pictures)), is_wide, is_pair)


def _tests(results: Results) -> Iterator[_Test]:
    if (key := results.design.rivals) is None:
        return
    for title, numbers in results.groups([key]).items():
        if comparison := results.compare(numbers):
            rivals = [results.design.settings[number].labels[key] for number in numbers]
            yield _Test(title, rivals, comparison, results.complete[numbers].sum(axis=1).tolist())


def _verdict(results: Results, tests: Sequence[_Test]) -> str | None:
    """Who beats every rival, and where."""
    if not tests:
        return None
    winners, finishes_fewer = Counter[Any](), set()
    for _, rivals, comparison, finished in tests:
        best = int(comparison.mean_ranks.argmin())
        if all(p < 1 - CONFIDENCE for pair, p in comparison.pairs.items() if best in pair):
            winners[rivals[best]] += 1
            finishes_fewer |= {rivals[best]} if finished[best] < max(finished) else set()
    key, how = results.design.rivals, f"Ranked by {results.main_figure} with incomplete runs last"
    where = f" in {{}} of the {len(tests)} comparisons" if len(tests) > 1 else ""
    wins = [
        f"{key} = {rival} beats every rival{where.format(count)}"
        + ", though not always with the most runs complete" * (rival in finishes_fewer)
        for rival, count in winners.most_common()
    ]
    return f"{how}, {'; '.join(wins) or f'no value of {key} beats every other'} (paired tests at p < 0.05)."


def _worst_seeds(results: Results, number: int) -> list[tuple[int, str, float]]:
    """Each seed with its outcome and main figure, the worst first."""
    values = results.figures.get(results.main_figure, np.full(results.outcomes.shape, np.nan))[number]
    places = [place for place in np.argsort(-results.scores[number], kind="stable") if results.flown[number, place]]
    seeds, outcomes = results.design.seeds, results.outcomes[number]
    return [(seeds[place], OUTCOMES[outcomes[place]], values[place]) for place in places[:_MOST_SEEDS_LISTED]]
