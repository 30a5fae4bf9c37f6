"""Keys and fixed words in any letter case, put the way a table spells them. Users' own text stays as it was typed."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from swarmrig.api.registry import MISSIONS, STRATEGIES
from swarmrig.errors import BadInput

_NAMES: Mapping[str, Iterable[str]] = {"strategy": STRATEGIES, "mission": MISSIONS}
_NODE_KEYS = ("node", "nodes", "external")
_DRAWN_BY_DEFAULT = ("areas", "no_fly", "margin", "mission", "strategy")


def respelt(table: Mapping[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    known: dict[str, Any] = {}
    for key, value in table.items():
        name = str(key).lower()
        if name not in model.model_fields:
            known[name if name in MISSIONS else key] = value
        elif name in known:
            raise BadInput(f"{name} is given twice, in different letter case; remove one")
        elif not _leaves_out(value, model, name):
            known[name] = _value(value, name, *_spellings(model, name))
    return known


def is_none(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.lower() == "none")


def _leaves_out(value: Any, model: type[BaseModel], key: str) -> bool:
    """Whether `none` switches off an optional key. Where the default is something, `none` would mislead."""
    if not is_none(value) or key in _DRAWN_BY_DEFAULT or "none" in _spellings(model, key)[0]:
        return False
    return model.model_fields[key].default in (None, ())


def _value(value: Any, key: str, words: Mapping[str, str], model: type[BaseModel] | None) -> Any:
    if isinstance(value, str):
        return value.lower() if key in _NODE_KEYS else words.get(value.lower(), value)
    if isinstance(value, Mapping) and model:
        return respelt(value, model)
    if isinstance(value, list | tuple) and (words or model or key in _NODE_KEYS):
        return [_value(item, key, words, model) for item in value]
    return value


@cache
def _spellings(model: type[BaseModel], key: str) -> tuple[dict[str, str], type[BaseModel] | None]:
    """The words that a key accepts, and the table that it holds, if it does."""
    leaves = [*_leaves(model.model_fields[key].annotation), *_NAMES.get(key, ())]
    words = {leaf.lower(): leaf for leaf in leaves if isinstance(leaf, str)}
    return words, next((leaf for leaf in leaves if isinstance(leaf, type) and issubclass(leaf, BaseModel)), None)


def _leaves(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is None:
        yield annotation
    for inner in get_args(annotation):
        yield from _leaves(inner)
