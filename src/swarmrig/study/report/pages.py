"""The HTML templates. Whatever they are given is escaped, unless it is marked safe."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmrig.study.report import wording

PAGES = Environment(
    loader=PackageLoader("swarmrig.study.report", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
PAGES.filters |= {name: getattr(wording, name) for name in ("figure", "percent", "with_interval", "p_value", "titled")}
