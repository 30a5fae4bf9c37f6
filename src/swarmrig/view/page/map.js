// The map: its layers in order, and what a click on it does.

import { Camera } from "./camera.js";
import { byId, contextOf, setText } from "./dom.js";
import { drawBelief } from "./map_belief.js";
import { SMALL_FLEET, drawIncidents, drawNodes, drawPending, drawRoutes, drawTrails, nameNodes } from "./map_fleet.js";
import { drawLabels } from "./map_labels.js";
import { describe, linkAt, nodesAt } from "./map_pointer.js";
import { drawDelivered, drawDropped, drawLink, drawRanges } from "./map_radio.js";
import { drawRasters } from "./map_rasters.js";
import { drawShapes } from "./map_shapes.js";
import { drawGround, drawHazards, drawScale, drawWind, nameZones } from "./map_terrain.js";
import { Pen } from "./pen.js";
import { clamp } from "./words.js";

export class MapView {
  constructor(run, { onChange, onSelect, onCell }) {
    this.canvas = byId("map");
    this.switches = [...byId("layers").querySelectorAll("input")];
    byId("layers").addEventListener("change", onChange);
    const aim = (pixel, isSecond) => {
      if (!this.map) return () => {};
      const [{ selected }, nodes, link] = [this.map, nodesAt(this.map, pixel), linkAt(this.map, pixel)];
      const cell = this.camera.toWorld(...pixel).map(Math.round);
      const next = nodes[(nodes.indexOf(selected) + 1) % nodes.length];
      if (nodes.length) return () => (isSecond && selected !== null ? onSelect(selected, next) : onSelect(next));
      return () => {
        onSelect(...(link ?? [null]));
        onCell(cell);
      };
    };
    const onHover = (pixel) => {
      this.pointer = pixel;
      this.showPointer();
    };
    this.camera = new Camera(this.canvas, run, { onChange, aim, onHover });
    byId("zoom-in").onclick = () => this.camera.zoomBy(1.5);
    byId("zoom-out").onclick = () => this.camera.zoomBy(1 / 1.5);
    byId("zoom-fit").onclick = () => this.camera.fit();
  }

  render(view) {
    const projection = this.camera.projection();
    const pen = new Pen(contextOf(this.canvas, projection.width, projection.height), view.colours);
    const layers = Object.fromEntries(this.switches.map(({ name, checked }) => [name, checked]));
    const labels = [];
    const map = (this.map = { ...view, ...projection, pen, layers, linksShown: [], label: (...label) => labels.push(label) });
    map.mark = clamp(projection.scale * 0.62, view.run.ground > SMALL_FLEET ? 4.5 : 7, 13);
    map.places = placesAt(map);
    nameNodes(map);
    drawGround(map);
    drawRasters(map);
    drawHazards(map);
    drawRanges(map);
    if (view.peer !== null) drawLink(map);
    if (layers.trails) drawTrails(map);
    if (layers.routes && view.detail) drawRoutes(map);
    if (layers.delivered && view.detail) drawDelivered(map);
    if (layers.dropped && view.detail) drawDropped(map);
    drawShapes(map);
    if (view.selected !== null) drawBelief(map);
    drawNodes(map);
    drawPending(map);
    drawIncidents(map);
    if (layers.names) nameZones(map);
    drawLabels(map, labels);
    drawScale(map);
    drawWind(map);
    this.showPointer();
  }

  showPointer() {
    const { map, pointer } = this;
    setText(byId("pointer"), map && pointer ? describe(map, pointer, this.camera.toWorld(...pointer)) : "");
  }
}

/** Each node's place in pixels, part of the way from its last one while the run plays. */
function placesAt({ run, tick, time, toX, toY }) {
  const [before, now, share] = [run.scenes[Math.max(tick - 1, 0)].xy, run.scenes[tick].xy, 1 - (tick - time)];
  const between = (place) => before[place] + (now[place] - before[place]) * share;
  return run.names.map((_, node) => [toX(between(2 * node)), toY(between(2 * node + 1))]);
}
