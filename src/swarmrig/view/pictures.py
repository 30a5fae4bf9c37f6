"""A recording as a still or an animation, drawn without a browser."""

import math
from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.style import context
from PIL import Image

from swarmrig.errors import BadInput
from swarmrig.recording.mcap_file import Recording
from swarmrig.view.history import History
from swarmrig.view.palette import COLOURS
from swarmrig.view.picture_charts import LEFT, WIDTH, Charts
from swarmrig.view.picture_map import MapPicture
from swarmrig.view.picture_shapes import legend_keys
from swarmrig.view.scenes import Scene
from swarmrig.view.wording import run_words, strategy_name

_INCHES = 9.6, 5.4
_MAX_FRAMES, _FRAME_MS, _LAST_FRAME_MS = 150, 160, 2000
_GIF_TRAIL_TICKS = 60
_GIF_COLOURS, _PALETTE_FRAMES = 96, 3
_LEGEND_LETTERS = 45


def png(recording: Recording, tick: int | None) -> bytes:
    """One tick, or else the last, with the whole of every trail."""
    last = recording.summary.ticks
    if tick is not None and tick > last:
        raise BadInput(f"--tick is {tick}; this recording has ticks 0 to {last}")
    history = History(recording, [last if tick is None else tick])
    (picture,) = _pictures(history, history.scenes, dpi=200, trail_ticks=last)
    picture.save(file := BytesIO(), "png")
    return file.getvalue()


def gif(recording: Recording) -> bytes:
    """A long run shows every few ticks."""
    last = recording.summary.ticks
    history = History(recording, {*range(0, last, math.ceil((last + 1) / _MAX_FRAMES)), last})
    sampled = history.scenes[:: -(len(history.scenes) // _PALETTE_FRAMES + 1)]
    pictures = _pictures(history, [*sampled, *history.scenes], dpi=100, trail_ticks=_GIF_TRAIL_TICKS)
    # With one palette for all, a frame stores only the pixels that changed.
    samples = Image.fromarray(np.vstack([np.asarray(next(pictures)) for _ in sampled]))
    palette = samples.quantize(_GIF_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    palette.putpalette([255 if level > 250 else level for level in palette.getpalette() or ()])  # keep white white
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(file := BytesIO(), "gif", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _pictures(history: History, scenes: Sequence[Scene], dpi: int, trail_ticks: int) -> Iterator[Image.Image]:
    with context(["default", {"text.parse_math": False}]):
        figure = Figure(_INCHES, dpi)
        canvas = FigureCanvasAgg(figure)
        chart, charts = MapPicture(figure.add_axes((0.02, 0.035, 0.53, 0.93)), history), Charts(figure, history)
        _draw_captions(figure, history)
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        for scene in scenes:
            canvas.restore_region(background)
            tick = scene.record.tick
            clock = figure.text(LEFT + WIDTH, 0.915, _moment(history, tick), ha="right", size=10, color=COLOURS["ink"])
            for artist in (*chart.draw(scene, trail_ticks), *charts.draw(tick), clock):
                figure.draw_artist(artist)
                artist.remove()
            yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _moment(history: History, tick: int) -> str:
    if history.is_cut_off:
        return f"tick {tick}, incomplete recording"
    return f"{history.summary.outcome} in tick {tick}" if tick == history.summary.ticks else f"tick {tick}"


def _draw_captions(figure: Figure, history: History) -> None:
    figure.text(LEFT, 0.915, strategy_name(history.setup), size=15, weight="bold", color=COLOURS["ink"])
    figure.text(LEFT, 0.868, run_words(history.setup), size=9, color=COLOURS["muted"])
    keys = [
        *legend_keys(shape for shapes in history.shapes.values() for shape in shapes),
        Line2D([], [], ls="", marker="s", color=COLOURS["no-fly"], label="no-fly"),
        Line2D([], [], lw=1, color=COLOURS["delivered"], label="delivered"),
        Line2D([], [], lw=1, ls="--", marker="x", ms=4.5, color=COLOURS["dropped"], label="dropped"),
    ]
    rows = 1 if sum(len(str(key.get_label())) for key in keys) <= _LEGEND_LETTERS else 2
    figure.legend(
        handles=keys,
        loc=(LEFT - 0.008, 0.028 if rows == 1 else 0.004),
        ncols=-(-len(keys) // rows),
        labelspacing=0.2,
        frameon=False,
        fontsize=8,
        labelcolor=COLOURS["muted"],
        handlelength=1.4,
        handletextpad=0.4,
        columnspacing=1.0,
    )
