// Where the map's labels go. None is ever cut by the edge, as half a name can be another vehicle's.

import { clamp } from "./words.js";

const HALF_LINE = 6;

/** Each takes a side of its point that covers no node, no earlier label and if possible no area; or is left out. */
export function drawLabels({ pen, shapes, places, mark, width, height, toX, toY }, labels) {
  const isInSight = (x, y) => x > 0 && x < width && y > 0 && y < height;
  const half = mark * 0.7;
  const around = (points) => points.filter((at) => isInSight(...at)).map(([x, y]) => [x - half, y - half, x + half, y + half]);
  const taken = around(places);
  const areas = around(shapes.filter((shape) => shape.tone === "open").map(({ points: [[x, y]] }) => [toX(x), toY(y)]));
  for (const [words, x, y, gap, colour, isNeeded] of labels) {
    if (!isInSight(x, y)) continue;
    const length = pen.context.measureText(words).width;
    const centred = clamp(x - length / 2, 1, width - length - 1);
    const stacked = [-1, 1].map((side) => [centred, clamp(y + side * (gap + HALF_LINE), HALF_LINE + 1, height - HALF_LINE - 1)]);
    const sides = [...(gap ? [[x + gap, y], [x - gap - length, y]] : [[centred, y]]), ...stacked];
    const boxes = sides.map(([left, middle]) => [left, middle - HALF_LINE, left + length, middle + HALF_LINE]);
    const whole = boxes.filter(([left, top, right, bottom]) => isInSight(left, top) && isInSight(right, bottom));
    const free = whole.filter((box) => isClear(box, taken));
    const best = free.find((box) => isClear(box, areas)) ?? free[0] ?? (isNeeded && whole[0]);
    if (!best) continue;
    taken.push(best);
    pen.text(words, best[0], best[1] + HALF_LINE, colour);
  }
}

const isClear = (a, others) => !others.some((b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]);
