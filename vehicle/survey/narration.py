"""The built-in agents' frames in words, for the view."""

from collections.abc import Iterator

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.chart import Chart
from swarmrig.messaging.messages import NO_AREA, Message, Piece, decode, unpacked
from swarmrig.messaging.tag import TAG_BYTES
from swarmrig.vehicle.survey.routes import ROUTES
from swarmrig.vehicle.survey.shares import PLANS, read_plan


def describe(briefing: Briefing, payload: bytes) -> str | None:
    """The tag is not checked, as the sender is not known here."""
    message = decode(payload[:-TAG_BYTES], len(briefing.mission.nodes))
    return "; ".join(_phrases(message, briefing.mission.nodes, Chart(briefing))) or None


def _phrases(message: Message, names: tuple[str, ...], chart: Chart) -> Iterator[str]:
    for seen in message.sightings:
        bound = "" if seen.goal == NO_AREA else f", bound for {_area(chart, seen.goal)}"
        yield f"{names[seen.node]} at {seen.cell} {seen.heading} in tick {seen.tick}{bound}"
    if message.visited:
        yield f"{sum(block.bits.bit_count() for block in message.visited)} visited"
    if message.no_fly:
        yield f"{sum(block.bits.bit_count() for block in message.no_fly)} new no-fly cells"
    yield from (f"new area at {area.x, area.y}" for area in message.new_areas)
    yield from (_piece(piece, names, chart) for piece in message.pieces)
    yield from (f"{len(aside.data)} bytes for neighbours" for aside in message.asides)


def _piece(piece: Piece, names: tuple[str, ...], chart: Chart) -> str:
    kind, relation = {ROUTES: ("route", "for"), PLANS: ("plan", "by")}.get(piece.topic, ("bulletin", "for"))
    title = f"{kind} of tick {piece.tick} {relation} {names[piece.node]}"
    if piece.parts > 1:
        return f"{title}, piece {piece.part + 1} of {piece.parts}"
    value = next(unpacked(piece.data), None)
    if piece.topic == PLANS:
        shares = read_plan(chart, value, by_ground=piece.node == len(names) - 1)
        tours = (
            f"{names[node]} {' '.join(map(str, stops)) or 'nothing'}"
            for node, _, stops, _ in shares
            if node < len(names)
        )
        return f"{title}: {', '.join(tours)}"
    if piece.topic != ROUTES or type(value) is not tuple:
        return f"{title}: {value!r:.80}"
    return f"{title}: " + (" ".join(_area(chart, code // 8) for code in value[1:] if type(code) is int) or "hold")


def _area(chart: Chart, number: int) -> str:
    return str(chart.cell(number) or "a new area")
