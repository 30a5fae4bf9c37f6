"""Which of a study's figures are shown, and in what order."""

import numpy as np

from swarmrig.api.rules import COUNT_SUFFIX
from swarmrig.study.report.wording import figure, with_interval
from swarmrig.study.results import COMPLETION, Results
from swarmrig.study.statistics import mean_of
from swarmrig.study.trial import LOST_BY
from swarmrig.wording import counted

_USUAL = ("distance", "ticks_aloft", "bytes_sent")
_OF_AREAS = ("areas_visited", "duplicate_visits", "report_delay", "cost")
_BOOKKEEPING = {
    *("areas_total", "areas_reported", "longest_flight", "no_fly_entries", "refused_moves", "ground_contact"),
    *("loop_seconds", "seconds", "vehicles_lost", COMPLETION),
}
_BOOKKEEPING_STARTS = ("frames_", "dropped_", LOST_BY)


def mean_in_words(results: Results, name: str, number: int) -> str:
    """A setting's mean with its interval, and how many runs and cases are in it if some are left out."""
    values = results.values(name, number)
    runs = int((~np.isnan(values)).sum())
    basis = [counted(runs, "run")] * (0 < runs < int(results.flown[number].sum()))
    if runs and name + COUNT_SUFFIX in results.figures:
        basis.append(f"of {figure(mean_of(results.values(name + COUNT_SUFFIX, number)).value)} cases a run")
    return with_interval(mean_of(values)) + (f" ({', '.join(basis)})" if basis else "")


def leading_figures(results: Results) -> list[str]:
    """Those asked for, the one that ranks, and what a lead in it may have been bought with."""
    asked = [name for name in results.design.shown if name != COMPLETION]
    for name in asked:
        results.check_name(name, "--show")
    lost = ["vehicles_lost"] * bool(np.nansum(results.values("vehicles_lost")))
    names = dict.fromkeys([*asked, results.main_figure, "ticks", *lost, *_USUAL])
    return [name for name in names if name in results.figures and name != COMPLETION]


def own_figures(results: Results) -> list[str]:
    """The agents' metrics, then those of the mission and the watchers."""
    known = {*leading_figures(results), *_OF_AREAS, *_BOOKKEEPING}
    names = [*sorted(results.metrics), *(name for name in results.figures if not name.startswith(_BOOKKEEPING_STARTS))]
    return [
        name
        for name in dict.fromkeys(names)
        if name not in known
        and not (name.endswith(COUNT_SUFFIX) and name.removesuffix(COUNT_SUFFIX) in results.figures)
    ]


def _by_interest(results: Results) -> list[str]:
    leading = leading_figures(results)
    first = [name for name in leading if name not in _USUAL or name in (*results.design.shown, results.main_figure)]
    return list(dict.fromkeys([*first, *own_figures(results), *leading]))


def charted_figures(results: Results) -> list[str]:
    """A figure that is the same in every run needs no chart, unless it is an agent's own or was asked for."""
    wanted = {*results.design.shown, *results.metrics, results.main_figure}
    return [COMPLETION, *(name for name in _by_interest(results) if name in wanted or results.varies(name))]


def tabled_figures(results: Results) -> list[str]:
    has_areas = np.nansum(results.figures.get("areas_total", 0))
    more = [name for name in results.figures if name.startswith(LOST_BY) or (has_areas and name in _OF_AREAS)]
    return list(dict.fromkeys([*_by_interest(results), *more]))
