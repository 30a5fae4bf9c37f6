"""All the experiments in turn, and their results as a page and as Markdown."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from swarmrig.groundstation.planner import warm_up
from swarmrig.study.journal import REPORT_FILE
from swarmrig.study.report.charts import styled
from swarmrig.study.report.pages import PAGES
from swarmrig.study.reproduction.case_studies import case_studies
from swarmrig.study.reproduction.comparisons import comparisons
from swarmrig.study.reproduction.compute import begin_timing
from swarmrig.study.reproduction.decay import decay
from swarmrig.study.reproduction.formation_paper import reproduce_formation
from swarmrig.study.reproduction.parameters import feature_q_parameters, macs_parameters
from swarmrig.study.reproduction.runner import ExperimentRunner
from swarmrig.study.reproduction.section import Section

MARKDOWN_FILE = "results.md"


def reproduce(runner: ExperimentRunner) -> Iterator[Section]:
    """Each result as soon as it is known. The files in the runner's folder hold all that there are so far."""
    runner.workers.submit(warm_up).result()  # on a first run, one worker compiles the planner for all
    sections: list[Section] = []
    experiments = (
        feature_q_parameters,
        macs_parameters,
        comparisons,
        case_studies,
        begin_timing(runner),
        decay,
        _polygons,
    )
    for experiment in experiments:
        with styled():
            results = experiment(runner)
        sections += results
        _write(runner, sections)
        yield from results


def _polygons(runner: ExperimentRunner) -> list[Section]:
    return reproduce_formation(runner.folder)


def _write(runner: ExperimentRunner, sections: Sequence[Section]) -> None:
    page = PAGES.get_template("papers.html").render(sections=sections, quick=runner.quick, embedded=_embedded)
    (runner.folder / REPORT_FILE).write_text(page, encoding="utf-8")
    (runner.folder / MARKDOWN_FILE).write_text("\n".join(map(_markdown, sections)), encoding="utf-8")


def _embedded(picture: Path) -> str:
    return "data:image/png;base64," + b64encode(picture.read_bytes()).decode()


def _markdown(section: Section) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(map(str, cells)) + " |"

    table = [line(section.header), "|---" * len(section.header) + "|", *map(line, section.rows), ""]
    pictures = [f"![{section.title}]({picture.name})\n" for picture in section.pictures]
    return "\n".join([f"## {section.title}\n", section.text, "", *(table if section.rows else []), *pictures])
