"""`swarmrig train`."""

import shlex
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
import typer
from rich.console import Console
from rich.table import Table

from swarmrig.cli.options import JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.cli.studying import ClusterOption, progress_bar
from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.new_files import check_new, write_new

_OPTIONS = {"feature-q": ("steps", "learning_rate", "exploration", "discount"), "team-q": ("rounds", "tick_charge")}


def command(
    strategy: Annotated[
        Literal["feature-q", "team-q"], typer.Argument(metavar="STRATEGY", help="feature-q or team-q.")
    ],
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    out: Annotated[Path | None, typer.Option(help="A new file for the weights. The default is STRATEGY.toml.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the learner's random choices.")] = 1,
    steps: Annotated[int | None, typer.Option(min=1, help="feature-q: ticks of practice (50,000).")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="feature-q (0.1).")] = None,
    exploration: Annotated[float | None, typer.Option(help="feature-q: the chance of a random move (0.01).")] = None,
    discount: Annotated[float | None, typer.Option(help="feature-q (0.1).")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, help="team-q: rounds of 80 missions (30).")] = None,
    tick_charge: Annotated[
        float | None, typer.Option(help="team-q: count distance too, with a tick at this many cells flown.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="team-q: processes (1). The result is the same.")] = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a strategy's weights on a scenario's kind of world. Fly them with --set params.weights=FILE."""
    offered = {"steps": steps, "learning_rate": learning_rate, "exploration": exploration, "discount": discount}
    offered |= {"rounds": rounds, "tick_charge": tick_charge}
    given: dict[str, Any] = {name: value for name, value in offered.items() if value is not None}
    if foreign := [name for name in given if name not in _OPTIONS[strategy]]:
        accepted = ", ".join(map(_flag, _OPTIONS[strategy]))
        raise BadInput(f"{_flag(foreign[0])} is not for {strategy}; accepted: {accepted}")
    if cluster and strategy == "feature-q":
        raise BadInput("--cluster is not for feature-q, which learns in one process and takes seconds")
    out = out or Path(f"{strategy}.toml")
    check_new(out)
    scenario = scenario_from(source, settings)
    from swarmrig.study.training import team_q, train_feature_q  # `--help` does without Numba

    with json_output(as_json) as print_json:
        if strategy == "feature-q":
            learnt = train_feature_q(scenario, seed=seed, **given)
        else:
            with progress_bar() as show:
                done = count(1)

                def advance() -> None:
                    show("rounds", next(done), rounds or team_q.ROUNDS)

                learnt = team_q.train_team_q(
                    scenario, seed=seed, workers=workers, cluster=cluster, progress=advance, **given
                )
        options = [word for name, value in {**given, "seed": seed}.items() for word in (_flag(name), str(value))]
        words = ["swarmrig", "train", strategy, source, *(f"--set={each}" for each in settings or ()), *options]
        learnt = {"command": shlex.join(words)} | learnt
        _save(learnt, out)
        print_json(learnt)
    if not as_json:
        _show(learnt, out)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _save(learnt: dict[str, Any], out: Path) -> None:
    text = tomli_w.dumps(learnt)
    try:
        write_new(out, [text.encode()])
    except (BadInput, RigFailure) as error:
        print(text)
        raise RigFailure(f"{error}; the weights are printed above") from None


def _show(learnt: dict[str, Any], out: Path) -> None:
    console = Console(markup=False, highlight=False)
    curve = Table(*learnt["curve"][0], title="Learning curve", box=None)
    for point in learnt["curve"]:
        curve.add_row(*(f"{figure:,}" for figure in point.values()))
    columns = {f"learner {number}": learner for number, learner in enumerate(learnt["learners"][:6], 1)}
    weights = Table("feature", *columns, title="Weights", box=None)
    for name in learnt["learners"][0]:
        weights.add_row(name, *(f"{column[name]:.3g}" for column in columns.values()))
    console.print(curve, "", weights, "")
    print(f"Fly them: swarmrig run --set strategy={learnt['strategy']} --set {shlex.quote(f'params.weights={out}')}")
