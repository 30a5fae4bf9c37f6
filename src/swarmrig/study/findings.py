"""What a study shows, and what a reader should know before believing it, in sentences."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from swarmrig.api.user_code import class_name
from swarmrig.errors import BadInput, suggest
from swarmrig.study.design import CASE, Design
from swarmrig.study.paired import ALPHA, MOST_PAIRS, PairTest, pair_count, seeds_to_settle
from swarmrig.study.report.wording import figure, p_value, titled
from swarmrig.study.results import OUTCOMES, Results
from swarmrig.wording import some

_MOST_TOLD = 8


def headline(results: Results, tests: Mapping[str, Sequence[PairTest]]) -> list[str]:
    """Who leads where, and what would settle a close call."""
    if results.count("error") == results.design.runs:
        return []
    if not tests:
        return _limits_of_tests(results)
    key, pairs = results.design.rivals, sum(map(len, tests.values()))
    records = {title: _leaders_record(own) for title, own in tests.items()}
    won = defaultdict[str, list[str]](list)
    for title, record in records.items():
        if all(test.is_clear and test.wins > test.losses for test in record):
            won[_label(results, record[0].first)].append(title)
    verdicts = [
        f"{key} = {label} beats every rival" + (f" where {some(titles, ', and where ')}" if any(titles) else "")
        for label, titles in won.items()
    ]
    ranking = f"{'highest' if results.more_is_better else 'lowest'} {titled(results.main_figure)}"
    last = "" if results.counts_every_run(results.main_figure) else ", with incomplete runs last"
    verdict = ". And ".join(verdicts) or f"no value of {key} is shown to beat every other"
    lines = [f"Ranked by the {ranking}{last}, {verdict}."]
    for place, (title, record) in enumerate(records.items()):
        caveats = [text for test in record if test.is_clear for text in _caveats(results, test)]
        if place < _MOST_TOLD or caveats:
            lines.append(
                f"{f'Where {title}' if title else 'Seed by seed'}: "
                + " ".join([_standing(results, record, pairs), *caveats])
            )
    lines += [f"tests.csv has all {len(records)} comparisons."] * (len(lines) <= len(records))
    return lines + _limits_of_tests(results)


def _leaders_record(tests: Sequence[PairTest]) -> list[PairTest]:
    """The tests of the rival that is ahead of the most others, seen from it, the closest first."""
    ahead, margin = Counter[int](), Counter[int]()
    for test in tests:
        for side in (test, test.seen_from(test.second)):
            ahead[side.first] += side.wins > side.losses
            margin[side.first] += side.wins - side.losses
    best = max(ahead, key=lambda number: (ahead[number], margin[number]))
    record = [test.seen_from(best) for test in tests if best in test[:2]]
    return sorted(record, key=lambda test: (test.wins > test.losses, -test.p, abs(test.difference.value)))


def _standing(results: Results, record: Sequence[PairTest], pairs: int) -> str:
    test, name = record[0], results.main_figure
    one, other = (_name(results, number) for number in test[:2])
    beaten = [_name(results, each.second) for each in record if each.is_clear and each.wins > each.losses]
    if not test.wins + test.losses + test.ties:
        return f"no seed gives both {one} and {other} a value of {name}."
    if not test.wins + test.losses:
        finished = results.complete[test.first].any() or results.counts_every_run(name)
        why = "tie on every seed; --rank-by chooses another figure" if finished else "finish no run"
        return f"{one} and {other} {why}." + (f" {one} does beat {some(beaten)}." if beaten else "")
    p = "corrected " * (pairs > 1) + "p " + p_value(test.p_holm, "= ")
    score = f"against {other}, {one} wins {test.wins} and loses {test.losses} ({p})"
    if test.is_clear:
        value, low, high = test.difference
        size = f", and its mean {name} differs by {figure(value)} ({figure(low)} to {figure(high)})"
        return score + ("" if math.isnan(low) else size) + "."
    text = f"{score}, which could be chance."
    if results.repeats_one_run[list(test[:2])].all():
        text += " More seeds would fly the same two runs."
    elif seeds := seeds_to_settle(test, pairs):
        text += f" If the lead is real, about {seeds:,} seeds would settle it."
    return text + (f" It does beat {some(beaten)}." if beaten else "")


def _caveats(results: Results, test: PairTest) -> Iterator[str]:
    """The ways in which the winner of most seeds is the worse of the two."""
    test = test if test.wins > test.losses else test.seen_from(test.second)
    numbers = list(test[:2])
    one, other = (_name(results, number) for number in numbers)
    finished = results.complete[numbers].sum(axis=1)
    if finished[0] < finished[1]:
        yield f"But {one} completes fewer runs than {other}: {finished[0]} against {finished[1]}."
    if test.difference.value * (-1 if results.more_is_better else 1) > 0:
        yield f"But the mean {results.main_figure} of {one} is worse than that of {other}."
    for name, words in (("vehicles_lost", "loses more vehicles"), ("collisions", "has more collisions")):
        own, others = np.nansum(results.values(name)[numbers], axis=1)
        if own > others:
            yield f"But {one} {words} than {other}: {own:.0f} against {others:.0f}."


def _label(results: Results, number: int) -> str:
    design, key = results.design, results.design.rivals or ""
    return design.short_label(key, design.settings[number].labels[key])


def _name(results: Results, number: int) -> str:
    """A bare number would be lost among the counts."""
    key, label = results.design.rivals or "", _label(results, number)
    return label if key in ("strategy", CASE) else f"{key} = {label}"


def impossible_cells(design: Design) -> list[str]:
    by_reason = defaultdict[str, list[str]](list)
    for title, reason in design.refused.items():
        by_reason[reason].append(title)
    return [f"{'; '.join(titles)} could not be flown: {reason}." for reason, titles in by_reason.items()]


def cautions(results: Results) -> list[str]:
    """Whatever makes a study say less than it seems to."""
    design, lines = results.design, []
    for key in design.keys:
        groups = [results.digests[numbers] for numbers in results.groups([key]).values() if len(numbers) > 1]
        if groups and all(digests.any() and (digests == digests[0]).all() for digests in groups):
            lines.append(f"{key} changes no digest: with each of its values, every move and frame was the same.")
    lines += (f"No agent read params.{name}." for name in results.unread_parameters)
    lines += _late_faults(results)
    if same := int(results.repeats_one_run.sum()):
        where = "" if same == len(design.settings) else f" in {same} of the {len(design.settings)} settings"
        lines.append(
            f"Every seed flew the same run{where}, as nothing was left to chance. "
            f"That is one case, not {len(design.seeds)}, and its intervals say nothing of other worlds."
        )
    if errors := results.count("error"):
        broken = np.flatnonzero((results.outcomes == OUTCOMES.index("error")).any(axis=1)).tolist()
        where = f", with {some([design.settings[number].title for number in broken], '; ')}" if design.keys else ""
        lines.append(f"{errors:,} runs ended in an error{where}. They count as incomplete.")
    if (station := design.base.ground.agent) and "strategy" in design.keys:
        lines.append(f"ground.agent gives every strategy the station {class_name(station)} in place of its own.")
    return lines


def _late_faults(results: Results) -> Iterator[str]:
    """A run that is over before a fault begins says nothing of that fault."""
    missed, planned = Counter[str](), Counter[str]()
    for setting, ticks in zip(results.design.settings, results.figures.get("ticks", ()), strict=False):
        for place, fault in enumerate(setting.trial.scenario.faults, 1):
            name = f"Fault {place} ({fault.kind})"
            missed[name] += int((ticks < np.min(fault.at)).sum())
            planned[name] += len(ticks)
    for name, count in list((+missed).items())[:_MOST_TOLD]:
        yield f"{name} never struck in {count:,} of its {planned[name]:,} runs, as they had ended before it."


def _limits_of_tests(results: Results) -> list[str]:
    design, lines = results.design, []
    lacking = (np.isnan(results.ranked_values) & results.complete).sum(axis=1).tolist()
    if any(lacking) and pair_count(results):
        counts = [f"{count} with {each.title}" for each, count in zip(design.settings, lacking, strict=True) if count]
        lines.append(f"Some complete runs have no {results.main_figure}, and are in no test: {some(counts, '; ')}.")
    if pair_count(results) > MOST_PAIRS:
        lines.append(f"{design.rivals} has too many values for paired tests: the limit is {MOST_PAIRS:,} pairs.")
    elif pairs := pair_count(results):
        least = math.floor(math.log2(2 * pairs / ALPHA)) + 1
        if len(design.seeds) < least:
            lines.append(f"With fewer than {least} seeds, this study cannot name a winner even if one wins them all.")
    return lines


def refuse_unread(results: Results) -> None:
    """An agent that lists no parameters is believed until its runs have shown that it never reads the varied one."""
    for name in results.unread_parameters:
        for key in results.design.keys:
            if key.startswith("params.") and name in key.split(".")[1:3]:
                hint = suggest(name, sorted(results.parameters_read)) if results.parameters_read else "none reads any"
                raise BadInput(f"{key} was varied, but no agent read it in any run; {hint}")
