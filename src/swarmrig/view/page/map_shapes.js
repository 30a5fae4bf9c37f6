// The mission's own shapes, on the map and in the legend.

import { byId, changeDetector, contextOf, element } from "./dom.js";
import { RASTER_ALPHA } from "./map_rasters.js";
import { Pen, SHAPES } from "./pen.js";

const KEY_PIXELS = 14;
const hasNewKeys = changeDetector();

const OUTLINES = {
  dot: (pen, [[x, y]], mark) => pen.circle(x, y, mark * 0.55),
  check: (pen, [[x, y]], mark) => pen.outline(SHAPES.tick, x, y, mark * 0.6),
  cross: (pen, [[x, y]], mark) => pen.cross(x, y, mark * 0.45),
  flag: (pen, [[x, y]], mark) => pen.outline(SHAPES.flag, x, y, mark),
  circle: (pen, [[x, y]], mark, radius) => pen.circle(x, y, radius),
  line: (pen, points) => pen.outline(points, 0, 0, 1),
  polygon: (pen, points) => pen.outline([...points, points[0]], 0, 0, 1),
};

export function drawShapes({ pen, colours, shapes, toX, toY, mark, scale, label }) {
  for (const { kind, tone, points, radius, label: words } of shapes.filter((shape) => !shape.levels)) {
    const pixels = points.map(([x, y]) => [toX(x), toY(y)]);
    OUTLINES[kind](pen, pixels, mark, radius * scale);
    paint(pen, colours, kind, tone, mark);
    if (words) label(words, ...pixels[0], mark, colours.muted);
  }
}

export function showLegend({ run, colours }) {
  if (!hasNewKeys(run.legend.size, colours)) return;
  const keys = [...run.legend.values()].map(({ kind, tone, name }) => {
    const canvas = element("canvas");
    const pen = new Pen(contextOf(canvas, KEY_PIXELS, KEY_PIXELS), colours);
    const corners = { line: [[1, 7], [13, 7]], polygon: [[2, 2], [12, 2], [12, 12], [2, 12]], flag: [[4, 13]] };
    const outline = kind === "raster" ? "polygon" : kind;
    OUTLINES[outline](pen, corners[outline] ?? [[7, 7]], 8, 5.5);
    paint(pen, colours, kind, tone, 8);
    return element("li.shape", canvas, name);
  });
  for (const old of byId("legend").querySelectorAll(".shape")) old.remove();
  byId("legend").prepend(...keys);
}

function paint(pen, colours, kind, tone, mark) {
  const colour = colours[`tone-${tone}`];
  if (kind === "raster") return pen.fill(colour, { alpha: RASTER_ALPHA });
  if (kind === "dot") {
    pen.fill(colour, { keep: true });
    return pen.stroke(colours.ink, { width: 0.6, alpha: 0.6 });
  }
  if (kind === "circle" || kind === "polygon") pen.fill(colour, { alpha: 0.13, keep: true });
  pen.stroke(colour, mark > 5 ? { width: 1.5, cap: "round" } : { alpha: 0.7 });
}
