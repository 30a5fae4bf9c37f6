// The map: its layers in order, their labels, and what is under the pointer.

import { Camera } from "./camera.js";
import { byId, contextOf, setText } from "./dom.js";
import { drawBelief } from "./map_belief.js";
import { SMALL_FLEET, drawNodes, drawRoutes, drawTrails, nameNodes } from "./map_fleet.js";
import { drawDelivered, drawDropped, drawRanges } from "./map_radio.js";
import { drawShapes } from "./map_shapes.js";
import { drawScale, drawTerrain } from "./map_terrain.js";
import { Pen } from "./pen.js";
import { cellKey, cellOfShape } from "./run.js";
import { cell } from "./words.js";

const PICK_PIXELS = 14;

export class MapView {
  constructor(run, { onChange, onSelect, onCell }) {
    this.canvas = byId("map");
    this.switches = [...byId("layers").querySelectorAll("input")];
    byId("layers").addEventListener("change", onChange);
    const onClick = (point) => {
      const node = this.nodeAt(point);
      onSelect(node);
      if (node === null) onCell(point.map(Math.round));
    };
    const onHover = (point) => setText(byId("pointer"), point && this.view ? this.describe(point) : "");
    this.camera = new Camera(this.canvas, run, { onChange, onClick, onHover });
    byId("zoom-in").onclick = () => this.camera.zoomBy(1.5);
    byId("zoom-out").onclick = () => this.camera.zoomBy(1 / 1.5);
    byId("zoom-fit").onclick = () => this.camera.fit();
  }

  render(view) {
    this.view = view;
    const projection = this.camera.projection();
    const pen = new Pen(contextOf(this.canvas, projection.width, projection.height), view.colours);
    const layers = Object.fromEntries(this.switches.map(({ name, checked }) => [name, checked]));
    const labels = [];
    const map = { ...view, ...projection, pen, layers, label: (...label) => labels.push(label) };
    map.mark = Math.min(Math.max(projection.scale * 0.62, view.run.ground > SMALL_FLEET ? 4.5 : 7), 13);
    map.places = placesAt(map);
    nameNodes(map);
    drawTerrain(map);
    drawRanges(map);
    if (layers.trails) drawTrails(map);
    if (layers.routes && view.detail) drawRoutes(map);
    if (layers.delivered && view.detail) drawDelivered(map);
    if (layers.dropped && view.detail) drawDropped(map);
    drawShapes(map);
    if (view.selected !== null) drawBelief(map);
    drawNodes(map);
    drawLabels(map, labels);
    drawScale(map);
  }

  nodeAt([x, y]) {
    if (!this.view) return null;
    const { run, tick } = this.view;
    const gaps = run.names.map((_, node) => run.cellOf(node, tick)).map(([east, north]) => Math.hypot(east - x, north - y));
    const least = Math.min(...gaps);
    return least <= Math.max(PICK_PIXELS / this.camera.scale, 0.5) ? gaps.indexOf(least) : null;
  }

  describe(point) {
    const { run, tick } = this.view;
    const [node, place] = [this.nodeAt(point), point.map(Math.round)];
    if (node !== null) return `${run.names[node]} at ${cell(...run.cellOf(node, tick))}`;
    const here = this.view.shapes.filter((shape) => shape.words && cellKey(...cellOfShape(shape)) === cellKey(...place));
    return [cell(...place), here.map((shape) => shape.words).join("; ")].filter(Boolean).join(": ");
  }
}

/** Each node's place in pixels, part of the way from its last cell while the run plays. */
function placesAt({ run, tick, time, toX, toY }) {
  const [before, now, share] = [run.scenes[Math.max(tick - 1, 0)].xy, run.scenes[tick].xy, 1 - (tick - time)];
  const between = (place) => before[place] + (now[place] - before[place]) * share;
  return run.names.map((_, node) => [toX(between(2 * node)), toY(between(2 * node + 1))]);
}

/** Each label takes a side of its point that covers no node, no earlier label and if possible no area; or is left out. */
function drawLabels({ pen, shapes, places, mark, width, height, toX, toY }, labels) {
  const isInSight = (x, y) => x > 0 && x < width && y > 0 && y < height;
  const half = mark * 0.7;
  const around = (points) => points.filter((at) => isInSight(...at)).map(([x, y]) => [x - half, y - half, x + half, y + half]);
  const taken = around(places);
  const areas = around(shapes.filter((shape) => shape.tone === "open").map(({ points: [[x, y]] }) => [toX(x), toY(y)]));
  for (const [words, x, y, gap, colour] of labels) {
    if (!isInSight(x, y)) continue;
    const length = pen.context.measureText(words).width;
    const sides = [[x + gap, y], [x - gap - length, y], [x - length / 2, y - gap - 6], [x - length / 2, y + gap + 6]];
    const boxes = sides.map(([left, middle]) => [left, middle - 6, left + length, middle + 6]);
    const free = boxes.filter((box) => isClear(box, taken));
    const best = free.find((box) => isClear(box, areas)) ?? free[0];
    if (!best) continue;
    taken.push(best);
    pen.text(words, best[0], best[1] + 6, colour);
  }
}

const isClear = (a, others) => !others.some((b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]);
