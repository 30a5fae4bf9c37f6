"""What the words in a file say that a shape is for."""

import re
from typing import Literal

Role = Literal["survey", "no-fly", "fence"]

_MARKED_AS: dict[str, Role] = {
    **dict.fromkeys(("nofly", "noflyzone", "nfz", "keepout", "exclusion", "exclusive", "exclude"), "no-fly"),
    **dict.fromkeys(("prohibited", "reqauthorization", "reqauthorisation", "conditional"), "no-fly"),  # ED-269, ED-318
    **dict.fromkeys(("fence", "keepin", "inclusion", "inclusive"), "fence"),
    "survey": "survey",
}
_BAN = (
    r"no fly|no flight|no go\b|no drone|no ua[sv]\b|(do not|don t|dont) (over)?fly|keep out|stay out|exclu[ds]|nfz|"
    r"prohibi|restrict|forbid|no over flight|not (allowed|permitted)|avoid\b|off limits|keep (clear|away)|"
    r"flugverbot|flugbeschr|kein überflug|sperr(gebiet|zone)|interdi[tc]|vietat|divieto|verbo[dt]|restring|proibid|"
    r"zakaz|запрет|(flyg|fly|flyve|drone)?f[oö]rbud|lentokielto|\w{0,20}(禁飞|禁飛|禁止)"
)
_FENCE = r"geo fenc|keep in\b(?! mind)|^fence \d*$"
# A point or a line with one of these words may well be something to inspect. An area is not.
_BAN_OF_AN_AREA = (
    r"danger|hazard|avoid|obstacle|bann?(ed)?\b|no entry|red zone|(tfr|frz|ctr|atz|notam)\b|ed [rdp] \d|"
    r"airspace class|(class [a-e]|controlled) airspace"
)
_FENCE_OF_AN_AREA = (
    r"fences?\b|inclusi|stay in|geo cage|containment|flight (geography|boundary|limit)|"
    r"(permitted|allowed|authori[sz]ed|operating|operational) (area|zone|volume)"
)
_DENIED = re.compile(r"\b(no|not|non|without) ?(restrict|prohibi)\w*")


def _pattern(*choices: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(choices).replace(' ', ' ?')})")


_PATTERNS: dict[bool, dict[Role, re.Pattern[str]]] = {
    False: {"no-fly": _pattern(_BAN), "fence": _pattern(_FENCE)},
    True: {"no-fly": _pattern(_BAN, _BAN_OF_AN_AREA), "fence": _pattern(_FENCE, _FENCE_OF_AN_AREA)},
}


def marked_role(mark: str) -> Role | None:
    """The role that a property such as `type` states outright."""
    return _MARKED_AS.get(word(mark))


def suggested_role(*texts: str, is_area: bool = True) -> Role | None:
    """The role that names and other free text suggest. A ban in any of them outweighs a fence."""
    spelt = [_DENIED.sub("", words(text)) for text in texts if text]
    return next((role for role, pattern in _PATTERNS[is_area].items() if any(map(pattern.search, spelt))), None)


def words(text: str) -> str:
    """In lower case with single spaces, so that "NoFly_2" is "no fly 2"."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", text)
    return " ".join(re.sub(r"[\W_]", " ", apart.lower()).split())


def word(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
