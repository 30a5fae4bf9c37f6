"""The kinds of value that several of a scenario's tables take."""

import json
from typing import Annotated, Any

import msgpack
from pydantic import AfterValidator, Field

from swarmrig.api.registry import MISSIONS, STRATEGIES
from swarmrig.api.user_code import is_reference
from swarmrig.errors import suggest


def count(least: int, most: int) -> Any:
    return Field(ge=least, le=most, description=f"a whole number from {least} to {most:,}")


def _reference(text: str) -> str:
    if not is_reference(text):
        raise ValueError(f'{text} is not written "file.py:Class" or "package.module:Class"')
    return text


def _name_or_reference(names: list[str], what: str) -> AfterValidator:
    def check(text: str) -> str:
        if text in names:
            return text
        if ":" in text or text.endswith(".py"):
            return _reference(text)
        raise ValueError(f"{text} is no {what}; {suggest(text, [*names, 'file.py:Class'])}")

    return AfterValidator(check)


def _can_travel(values: dict[str, Any]) -> dict[str, Any]:
    try:
        msgpack.packb(plain := json.loads(json.dumps(values)))
    except (TypeError, OverflowError) as error:
        raise ValueError(f"only numbers, text, true, false, lists and tables fit here ({error})") from None
    return plain


Reference = Annotated[str, AfterValidator(_reference)]
StrategyName = Annotated[str, _name_or_reference(list(STRATEGIES), "strategy")]
MissionName = Annotated[str, _name_or_reference(list(MISSIONS), "mission")]
FreeTable = Annotated[dict[str, Any], AfterValidator(_can_travel)]
