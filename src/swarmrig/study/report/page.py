"""What goes into a study's report."""

import json
import re
import shlex
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from swarmrig.api.user_code import class_name
from swarmrig.files.plain import plain
from swarmrig.files.toml_reading import parse_value
from swarmrig.files.toml_writing import inline
from swarmrig.recording.mcap_file import SCENARIO_FILE
from swarmrig.scenario.site import caveat
from swarmrig.study.design import Setting
from swarmrig.study.findings import cautions, headline, impossible_cells
from swarmrig.study.journal import FIGURES_FOLDER, REPORT_FILE, TESTS_FILE, Journal
from swarmrig.study.paired import PairTest, paired_tests
from swarmrig.study.report import charts
from swarmrig.study.report.figures import charted_figures, mean_in_words, tabled_figures
from swarmrig.study.report.pages import PAGES
from swarmrig.study.results import COMPLETION, OUTCOMES, Results
from swarmrig.study.trial import Row

_MOST_CHARTED, _MOST_PAIRS_SHOWN, _MOST_SEEDS_LISTED = 12, 600, 200


class _SavedPanel(NamedTuple):
    name: str
    stem: str
    """Of its files, inside the study's folder."""
    svg: str


def write_report(journal: Journal, results: Results, finding: Sequence[str] = ()) -> None:
    """With the tests and the figures. `finding` has the sentences to lead with, in place of what the tests show."""
    design, tests = results.design, {} if finding else paired_tests(results)
    _clear_earlier(journal.folder)
    if tests:
        journal.write_csv(TESTS_FILE, _test_rows(results, tests))
    stations = [class_name(setting.station) for setting in design.settings]
    page = PAGES.get_template("study.html").generate(
        design=design,
        results=results,
        finding=finding or headline(results, tests),
        cautions=[] if finding else [*impossible_cells(design), *cautions(results)],
        caveat=caveat(bool(design.base.world.terrain)) if design.base.world.origin else None,
        outcomes={outcome: count for outcome in OUTCOMES[1:] if (count := results.count(outcome))},
        panels=list(_panels(journal, results)),
        most_panels=charts.MOST_PANELS,
        completion=results.estimates(COMPLETION),
        tabled=tabled_figures(results),
        mean_in_words=partial(mean_in_words, results),
        stations=stations if len(set(stations)) > 1 or "strategy" in design.keys else None,
        tests=tests,
        shows_tests=sum(map(len, tests.values())) <= _MOST_PAIRS_SHOWN,
        commands=[rerun_command(journal.folder, setting) for setting in design.settings],
        worst_seeds=partial(_worst_seeds, results),
        scenario=design.base.to_toml().strip(),
    )
    with journal.replacing(REPORT_FILE) as file:
        file.writelines(page)


def rerun_command(folder: Path, setting: Setting) -> str | None:
    """It lacks only the seed's number. None for a class from Python, which no command can name."""
    if setting.trial.agent:
        return None
    settings: list[str] = []
    for key, given in setting.overrides.items():
        value = "none" if given is None else given
        is_bare = isinstance(value, str) and parse_value(value) == value
        settings += "--set", f"{key}={value if is_bare else inline(json.loads(json.dumps(value, default=plain)))}"
    scenario = str((folder / SCENARIO_FILE).absolute())
    return shlex.join(["swarmrig", "run", scenario, "--mode", "lockstep", *settings]) + " --set seed="


def _clear_earlier(folder: Path) -> None:
    """A chart of fewer runs must not lie among the new ones. Files that the user put there stay."""
    for data in (folder / FIGURES_FOLDER).glob("*.csv"):
        with suppress(OSError):
            if b",mean,low,high,runs_in_mean,runs\r\n" in data.read_bytes():
                for ending in (".pdf", ".svg", ".csv"):
                    data.with_suffix(ending).unlink(missing_ok=True)


def _test_rows(results: Results, tests: Mapping[str, Sequence[PairTest]]) -> Iterator[Row]:
    settings, key = results.design.settings, results.design.rivals or ""
    for test in (test for own in tests.values() for test in own):
        shared = dict(settings[test.first].labels)
        first = shared.pop(key)
        yield shared | {
            "first": first,
            "second": settings[test.second].labels[key],
            "figure": results.main_figure,
            **{name: getattr(test, name) for name in ("wins", "losses", "ties")},
            **dict(zip(("difference", "low", "high"), test.difference, strict=True)),
            "difference_seeds": test.both,
            "p": test.p,
            "p_holm": test.p_holm,
        }


def _panels(journal: Journal, results: Results) -> Iterator[_SavedPanel]:
    """Writes each chart's files on the way."""
    taken = Counter[str]()
    for name in charted_figures(results)[:_MOST_CHARTED]:
        with charts.styled(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of letters that the font lacks: a browser draws them with its own
            drawn = [(chart, chart.files()) for chart in charts.charts_of(results, name)]
        for chart, files in drawn:
            stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:80] + "-map" * chart.is_map
            taken[stem] += 1
            stem = f"{FIGURES_FOLDER}/{stem}" + f"-{taken[stem]}" * (taken[stem] > 1)
            for ending, content in files.items():
                journal.write_bytes(f"{stem}.{ending}", content)
            journal.write_csv(f"{stem}.csv", _chart_rows(results, name, chart.settings))
            yield _SavedPanel(name, stem, "<svg" + files["svg"].decode().partition("<svg")[2])


def _chart_rows(results: Results, name: str, numbers: Sequence[int]) -> Iterator[Row]:
    estimates, counted = results.estimates(name), (~np.isnan(results.values(name))).sum(axis=1)
    for number in numbers:
        mean = dict(zip(("mean", "low", "high"), estimates[number], strict=True))
        runs = {"runs_in_mean": int(counted[number]), "runs": int(results.flown[number].sum())}
        yield results.design.settings[number].labels | {"figure": name} | mean | runs


def _worst_seeds(results: Results, number: int) -> list[tuple[int, str, float]]:
    """Each seed with its outcome and main figure, the worst first."""
    values = results.figures.get(results.main_figure, np.full(results.outcomes.shape, np.nan))[number]
    places = [place for place in np.argsort(-results.scores[number], kind="stable") if results.flown[number, place]]
    seeds, outcomes = results.design.seeds, results.outcomes[number]
    return [(seeds[place], OUTCOMES[outcomes[place]], values[place]) for place in places[:_MOST_SEEDS_LISTED]]
