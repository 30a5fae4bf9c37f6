"""Weights files. They are read into the scenario, so that agents do no I/O and a recording stands alone."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from swarmrig.errors import BadInput
from swarmrig.files.toml_reading import read_toml


def inline_weights(params: Mapping[str, Any], learners: Iterable[str] = ()) -> dict[str, Any]:
    """The params, with each file named by `weights`, at the top or in a learner's own table, read in."""
    own = {name: _inlined(params[name]) for name in learners if isinstance(params.get(name), dict)}
    return _inlined(params) | own


def _inlined(table: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(path := table.get("weights"), str):
        return dict(table)
    stored = read_toml(Path(path))
    if "format" not in stored or "learners" not in stored:
        raise BadInput(f"params.weights: {path} is not a file written by `swarmrig train`")
    kept = {key: stored[key] for key in ("format", "strategy", "learners") if key in stored}
    return {**table, "weights": json.loads(json.dumps(kept, default=str))}
