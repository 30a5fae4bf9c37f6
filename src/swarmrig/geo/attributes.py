"""What a feature's properties say of it. A GeoJSON feature, a KML placemark and a table's row are all read here."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from swarmrig.errors import BadInput
from swarmrig.files.csv_rows import THOUSANDS_OR_DECIMALS
from swarmrig.geo.roles import Role, marked_role, suggested_role, word, words
from swarmrig.scenario.site import FOOT_M

Datum = Literal["home", "ground", "sea", "unknown"]

DRAWN_ROUTE = "a route that Swarmrig drew"
NAUTICAL_MILE_M = 1852.0
_METRES = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("km", "kilometre", "kilometres", "kilometer", "kilometers"), 1000.0),
    **dict.fromkeys(("ft", "feet", "foot", "f"), FOOT_M),
    **dict.fromkeys(("nm", "nmi", "nauticalmile", "nauticalmiles"), NAUTICAL_MILE_M),
    **dict.fromkeys(("mi", "sm", "mile", "miles", "statutemiles"), 1609.344),
    **dict.fromkeys(("yd", "yard", "yards"), 0.9144),
    "cm": 0.01,
}
_METRES_A_SECOND = {
    **dict.fromkeys(("", "ms", "mps"), 1.0),
    **dict.fromkeys(("kmh", "kph"), 1 / 3.6),
    **dict.fromkeys(("kt", "kts", "kn", "knots"), NAUTICAL_MILE_M / 3600),
    **dict.fromkeys(("fts", "fps"), FOOT_M),
    "mph": 0.44704,
}
_DATUMS: dict[str, Datum] = {
    **dict.fromkeys(("agl", "gnd", "sfc", "asfc", "ground"), "ground"),
    **dict.fromkeys(("amsl", "msl", "asl", "sea"), "sea"),
    **dict.fromkeys(("rel", "relative", "home", "ato"), "home"),
}
_HEADINGS = re.compile(
    r"(?:(?!accept|turn|loiter|orbit|curve|wp|waypoint|sensor)[a-z ]+ (?=radius|diameter|buffer))?"
    r"(?:(?P<radius>radius|rad|r|buffer(?: distance| radius)?|stand ?off|setback)|(?P<diameter>diameter|diam|dia))\b"
    r"|(?P<floor>lower(?: limit)?|floor|min alt(?:itude)?)\b"
    r"|(?P<ceiling>upper(?: limit)?|ceiling|max (?:alt(?:itude)?|height))\b"
    r"|(?:flight )?(?:(?P<altitude>alt(?:itude)?|height)|(?P<speed>speed|velocity))\b"
)
_AMOUNT = re.compile(r"\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*([^\d]*)")
_NAME_KEYS = ("name", "title", "label", "zonename", "identifier", "id")
_MARK_KEYS = ("role", "kind", "type", "restriction", "zonetype", "fencetype")
_UNIT_KEYS = ("uom", "uomdimensions", "unit", "units")
_PERMITS = re.compile(
    r"(is)?(inclusion|inclusive|keepin|fly|flyable|canfly|(drones?|ua[sv]|(over)?flights?|flying|fly)?(allowed|permitted))"
)
_IN_A_UNIT = r"( in)?( (m|km|ft|nm|mi|yd|met(er|re)s|feet))?"
_MAY_BE_A_SIZE = re.compile(
    r"(range|reach|clearance|separation|proximity|(safe|safety|min|minimum) distance|"
    rf"rayon|radio|raggio|raio|radie|straal|umkreis|abstand){_IN_A_UNIT}"
)
_MAY_BE_A_POINTS_SIZE = re.compile(rf"(distance|dist|size|extent|width){_IN_A_UNIT}")  # a line's is its own length
_MAY_BE_A_LIMIT = re.compile(r"(upper|lower)(val|lim|alt)")  # as the FAA and openAIP give them, with coded units
_YES, _NO = ("true", "yes", "y", "1", "10", "x"), ("false", "no", "n", "0", "00", "none", "na", "")
_HOME_WORDS = ("home", "homepoint", "homeposition", "launch", "takeoff")
_SURELY_NOT_ABOVE_SEA_M = 150  # a GPS receiver also calls its height above the sea "altitude"
_LONGEST_NAME = 60
_LABEL_WORDS = 4  # more than this is a sentence, which may only mention a zone


class Height(NamedTuple):
    """A height, and what it is counted from."""

    metres: float
    datum: Datum


@dataclass(frozen=True)
class Attributes:
    """All that a file says of one feature, but for where it is."""

    name: str
    role: Role | None = None
    """As the file states it outright."""
    mark: str = ""
    """The word for its kind, such as "home"."""
    hints: tuple[str, ...] = ()
    """Its other short texts, and the names of the folders or the layer that it is in."""
    prose: tuple[str, ...] = ()
    forbids_nothing: bool = False
    doubt: str = ""
    """The heading of a property that is not understood, and may be a zone's size or limit."""
    doubt_of_a_point: str = ""
    radius_m: float | None = None
    floor: Height | None = None
    ceiling: Height | None = None
    altitude: Height | None = None
    speed_mps: float | None = None

    @property
    def is_home(self) -> bool:
        return self.role != "no-fly" and (self.mark in _HOME_WORDS or word(self.name) in _HOME_WORDS)

    def suggested(self, *, is_area: bool) -> Role | None:
        return suggested_role(self.name, *self.hints, is_area=is_area)


def read_attributes(
    properties: Mapping[str, Any], unnamed: str, containers: Sequence[str] = (), decimal_mark: str = "."
) -> Attributes:
    given = [(key, value) for key, value in _flattened(properties) if value != ""]
    texts = {word(key): str(value) for key, value in reversed(given)}
    name = next(filter(None, (tidy(texts.get(key, "")) for key in _NAME_KEYS)), unnamed)
    marks = [texts[key] for key in _MARK_KEYS if key in texts]
    roles = {*map(marked_role, marks), *(_flagged(key, str(value)) for key, value in given)}
    stated: tuple[Role, ...] = ("no-fly", "fence", "survey")
    role = next((role for role in stated if role in roles), None)
    free = [value for _, value in given if isinstance(value, str) and not _AMOUNT.fullmatch(value)]
    bans = [key for key, value in given if _key_role(key) == "no-fly" and word(str(value)) not in _NO]
    is_free = any(word(mark) in ("norestriction", "uspace") for mark in marks)
    is_drawn_circle = "circle" in (word(texts.get("subtype", "")), word(texts.get("shape", "")))  # by a web editor
    mark = DRAWN_ROUTE if texts.get("role") in ("route", "track") else word(next(iter(marks), ""))
    return Attributes(
        name,
        role,
        "circle" if is_drawn_circle else mark,
        (*(text for text in free if len(text.split()) <= _LABEL_WORDS), *bans, *containers),
        tuple(text for text in free if len(text.split()) > _LABEL_WORDS),
        is_free and role is None,
        _doubt(properties, _may_be_a_zones),
        _doubt(properties, _may_be_a_radius),
        **_measures(given, texts, name, decimal_mark),
    )


def measure_of(heading: str) -> str | None:
    """Which measure a column or a property holds: radius, diameter, floor, ceiling, altitude or speed."""
    return _heading(heading)[0]


def is_limit(heading: str) -> bool:
    """Whether it heads an airspace's floor or ceiling, even in a form that is not read."""
    return bool(_MAY_BE_A_LIMIT.match(word(heading)))


def read_height(text: str, extra_words: Sequence[str] = ()) -> Height | None:
    """From text such as "400 ft AGL". The datum is unknown unless both it and the unit are given."""
    if word(text) in ("gnd", "sfc", "ground", "surface"):
        return Height(0.0, "ground")
    if not (match := _AMOUNT.fullmatch(text)) or not math.isfinite(amount := float(match[1].replace(",", "."))):
        return None
    said = [*words(match[2]).split(), *extra_words]
    unit = next((_METRES[each] for each in said if each in _METRES), None)
    datum = next((_DATUMS[each] for each in said if each in _DATUMS), None)
    is_sure = (unit or amount == 0) and not THOUSANDS_OR_DECIMALS.fullmatch(match[1])
    return Height(amount * (unit or 1), datum if datum and is_sure else "unknown")


def tidy(name: str) -> str:
    """A name from a file, made fit for a line in a terminal or a comment."""
    return " ".join("".join(c if c.isprintable() else " " for c in name[: 4 * _LONGEST_NAME]).split())[:_LONGEST_NAME]


def _flattened(properties: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Outer keys come first. ED-318 gives a name in several languages, of which the first is taken."""
    for key, value in properties.items():
        if isinstance(value, list) and value:
            value = value[0].get("text") if isinstance(value[0], dict) else " ".join(map(str, value))
        if isinstance(value, str | int | float):
            yield key, value.strip() if isinstance(value, str) else value
    for value in properties.values():
        for member in value if isinstance(value, list) else [value]:
            if isinstance(member, dict):
                yield from _flattened(member)


def _doubt(properties: Mapping[str, Any], is_doubtful: Callable[[str], bool]) -> str:
    for key, value in properties.items():
        if is_doubtful(key) and re.search("[1-9]", str(value)):
            return tidy(key)
    return ""


@lru_cache(maxsize=1024)
def _may_be_a_zones(heading: str) -> bool:
    return bool(_MAY_BE_A_SIZE.fullmatch(words(heading)) or is_limit(heading))


@lru_cache(maxsize=1024)
def _may_be_a_radius(heading: str) -> bool:
    return bool(_MAY_BE_A_POINTS_SIZE.fullmatch(words(heading)))


@lru_cache(maxsize=1024)
def _key_role(key: str) -> Role | None:
    return None if word(key) == "survey" else marked_role(key) or suggested_role(key, is_area=False)


def _flagged(key: str, value: str) -> Role | None:
    """As in `no_fly = true`. MAVLink's tools write a keep-out zone as `inclusion = false`."""
    if word(value) in _YES:
        return _key_role(key)
    return "no-fly" if _PERMITS.fullmatch(word(key)) and word(value) in _NO else None


@lru_cache(maxsize=1024)
def _heading(heading: str) -> tuple[str | None, tuple[str, ...]]:
    """The measure, and the words after it."""
    spelt = re.sub(r"^(radius|altitude|lower|upper)(?=[a-z])", r"\1 ", words(heading))
    if not (match := _HEADINGS.match(spelt)):
        return None, ()
    return match.lastgroup, tuple(each for each in spelt[match.end() :].split() if each not in ("in", "above", "level"))


def _measures(given: Sequence[tuple[str, Any]], texts: Mapping[str, str], name: str, mark: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    units = [word(texts[key]) for key in _UNIT_KEYS if key in texts]
    for key, value in given:
        measure, rest = _heading(key)
        if measure in ("radius", "diameter") and not {*rest} & {*_UNIT_KEYS}:
            own = [word(text) for other, text in texts.items() if re.fullmatch(f"{measure}(units?|uom)", other)]
            unit = "".join(rest) or next(iter(own or ([] if "uomdimensions" in texts else units)), "")
            radius_m = _length_m(value, unit, f"{name}: {tidy(key)}", mark) / (1 + (measure == "diameter"))
            found["radius_m"] = max(radius_m, found.get("radius_m") or 0) or None
        elif measure == "speed" and (match := _AMOUNT.fullmatch(str(value))):
            if factor := _METRES_A_SECOND.get(word(match[2]) or "".join(rest)):
                found["speed_mps"] = float(match[1].replace(",", ".")) * factor
        elif measure in ("floor", "ceiling", "altitude") and all(each in _METRES or each in _DATUMS for each in rest):
            side = {"floor": ("lower", "floor"), "ceiling": ("upper", "ceiling")}.get(measure, ("alt",))
            beside = [word(text) for other, text in texts.items() if other.startswith(side)]
            beside += ["agl"] * (measure == "altitude" and texts.get("altitudemode") == "1")  # as Litchi marks it
            height = read_height(str(value), [*rest, *beside, *units])
            is_flown = measure == "altitude" and not words(key).startswith("height")  # as of a mast or a tree
            if is_flown and height and height.datum == "unknown" and height.metres <= _SURELY_NOT_ABOVE_SEA_M:
                height = height._replace(datum="home")
            found.setdefault(measure, height)
    return found


def _length_m(value: Any, unit: str, where: str, decimal_mark: str) -> float:
    match = _AMOUNT.fullmatch(str(value))
    if not match or (unit := word(match[2]) or unit or "m") not in _METRES:
        raise BadInput(
            f"{where} is {tidy(str(value))!r}, which may be a zone's size; accepted: a number in m, km, ft, yd, mi or "
            "NM, with the unit in its heading or behind it"
        )
    if isinstance(value, str) and THOUSANDS_OR_DECIMALS.fullmatch(match[1]) and decimal_mark not in match[1]:
        raise BadInput(f"{where} is {match[1]}, whose separator could mark thousands or decimals; leave it out")
    return float(match[1].replace(",", ".")) * _METRES[unit]
