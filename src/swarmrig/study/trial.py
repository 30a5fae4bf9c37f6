"""One run of a study as it is sent to a worker, and the row of figures that comes back."""

from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, NamedTuple, Self, TypeVar

import cloudpickle

from swarmrig.api.agent import Agent
from swarmrig.api.user_code import reference_to
from swarmrig.broker.radio.traffic import DROP_REASONS
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.preparing import checked_settings
from swarmrig.scenario.schema import Scenario

Row = dict[str, Any]
Result = TypeVar("Result")

METRICS = "metrics"
"""In a worker's row, the list of the names that came from agents."""
PARAMS = "params"
"""In a worker's row, by name, whether an agent read that parameter. It is left out where that cannot be known."""
NO_COLUMNS = METRICS, PARAMS

LOST_BY = "vehicles_lost_"
"""In front of a cause, the name of its column. A row lacks the causes that cost it no vehicle."""

_TABLES = {*Scenario.model_fields, METRICS}
_KEPT_NAMES = {"error", "case", "completion", "flaw", "collisions"}  # judged wherever they appear


class Trial(NamedTuple):
    """One run of a study."""

    scenario: Scenario
    agent: bytes | None = None
    """A pickled class that stands in for the strategy, such as one from a notebook."""

    @classmethod
    def of(cls, source: ScenarioSource, overrides: Mapping[str, Any]) -> Self:
        """`overrides` may give the strategy as a class."""
        agent = overrides.get("strategy")
        if not isinstance(agent, type):
            return cls(_checked(load_scenario(source, overrides)))
        if not issubclass(agent, Agent):
            raise BadInput(f"{agent.__name__} is no subclass of swarmrig.Agent")
        scenario = load_scenario(source, {**overrides, "strategy": reference_to(agent)})
        return cls(_checked(scenario), cloudpickle.dumps(agent))

    def changed(self, **keys: Any) -> Self:
        return self._replace(scenario=self.scenario.model_copy(update=keys))


def _checked(scenario: Scenario) -> Scenario:
    try:
        return checked_settings(scenario)[0]
    except AgentFailure:  # its runs will tell of that
        return scenario


def fly(trial: Trial) -> Row:
    """The job that a worker is given."""
    from swarmrig.study import worker_job  # it loads Numba, which the process that hands out jobs does without

    return worker_job.fly(trial)


def row_of(summary: Mapping[str, Any]) -> Row:
    """The summary's plain fields, the drops by reason and the user's metrics, side by side."""
    row = {name: value for name, value in summary.items() if not isinstance(value, Mapping | list | tuple)}
    dropped = summary["frames_dropped"]
    row["frames_dropped"] = sum(dropped.values())
    row |= {f"dropped_{reason}": dropped.get(reason, 0) for reason in DROP_REASONS}
    row |= {f"{LOST_BY}{cause}": count for cause, count in summary["vehicles_lost_by"].items()}
    own = {
        f"metrics.{name}" if name in row or name in _KEPT_NAMES or name.partition(".")[0] in _TABLES else name: value
        for name, value in summary["metrics"].items()
    }
    return row | own | {METRICS: list(own)}


def figure_names(row: Row) -> list[str]:
    """Those that have no value in this run too."""
    return [name for name, value in row.items() if value is None or isinstance(value, int | float)]


def row_from(job: "Future[Result]") -> Result | Row:
    """The job's result. If the user's code failed outside a run, or took the worker down, a row that says so."""
    try:
        return job.result()
    except AgentFailure as failure:
        return error_row(failure)


def error_row(failure: AgentFailure) -> Row:
    return {"outcome": "error", "error": str(failure)}


def brief(error: str) -> str:
    """An error on one line, without the traceback and so without any machine's paths."""
    first, *rest = error.splitlines()
    raised = [line for line in rest if line and not line.startswith((" ", "Traceback"))]
    return f"{first} {raised[-1]}" if raised else first.removesuffix(", and was at")
