"""What the thesis left open: how each strategy decays with loss and with range."""

from swarmrig.study.journal import REPORT_FILE
from swarmrig.study.report.charts import side_by_side
from swarmrig.study.report.wording import figure
from swarmrig.study.reproduction.runner import ExperimentRunner
from swarmrig.study.reproduction.section import Section
from swarmrig.study.results import COMPLETION, Results
from swarmrig.study.sweep import fly_missing, journal_in, plan_study, publish


def decay(runner: ExperimentRunner) -> list[Section]:
    return [_decay(runner, "decay-loss", "loss"), _decay(runner, "decay-range", "range")]


def _decay(runner: ExperimentRunner, study: str, cause: str) -> Section:
    design = plan_study(study, {"seeds": 1 if runner.quick else None})
    with journal_in(runner.folder / study, design) as journal:
        fly_missing(journal, runner.workers, lambda _, done, total: runner.progress(study, done, total))
        results = publish(journal)
    key = design.keys[1]
    groups = zip(design.values("strategy"), results.groups([key]).values(), strict=True)
    rows = [(strategy, *(_cell(results, number) for number in numbers)) for strategy, numbers in groups]
    text = (
        f"Mean cost by {key} over {len(design.seeds)} standard worlds, under the strict rules. Where some runs did "
        f"not finish within {design.base.max_ticks} ticks, the count of those that did is in brackets, and the mean "
        f"is theirs alone. The full report is {study}/{REPORT_FILE}."
    )
    picture = runner.save(side_by_side(results, (COMPLETION, "cost", "ticks")), study)
    return Section(f"Beyond the thesis: decay with {cause}", text, ("strategy", *design.values(key)), rows, [picture])


def _cell(results: Results, number: int) -> str:
    done = results.complete[number]
    return figure(results.estimates("cost")[number].value) + ("" if done.all() else f" ({done.sum()})")
