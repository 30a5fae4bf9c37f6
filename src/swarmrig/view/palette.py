"""The page's light colours, for the pictures."""

import re
from pathlib import Path

_LIGHT = (Path(__file__).with_name("page") / "style.css").read_text(encoding="utf-8").partition("}")[0]
COLOURS: dict[str, str] = dict(re.findall(r"--([\w-]+): ([^;]+);", _LIGHT))
FLEET_COLOURS = COLOURS["fleet"].split()
