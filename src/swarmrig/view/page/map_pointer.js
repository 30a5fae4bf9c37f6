// What is under the pointer, in the map as it was last drawn.

import { along } from "./map_radio.js";
import { cellKey, cellOfShape } from "./run.js";
import { cell, clamp, degrees } from "./words.js";

const [NODE_PIXELS, LINK_PIXELS, OVERLAP_PIXELS] = [14, 3, 3];
const MOST_NAMES = 3;

const gap = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);

/** The nearest node, and any others that lie on it. */
export function nodesAt({ places, scale }, pixel) {
  const gaps = places.map((place) => gap(place, pixel));
  const least = Math.min(...gaps);
  if (least > Math.max(NODE_PIXELS, scale / 2)) return [];
  return [...places.keys()].filter((node) => gap(places[node], places[gaps.indexOf(least)]) <= OVERLAP_PIXELS);
}

/** The ends of a frame's line, the selected one first. */
export function linkAt({ places, linksShown, selected }, pixel) {
  const isUnder = ([sender, receiver]) => {
    const [start, end] = [places[sender], places[receiver]];
    const share = ((pixel[0] - start[0]) * (end[0] - start[0]) + (pixel[1] - start[1]) * (end[1] - start[1])) / gap(start, end) ** 2;
    return gap(along(start, end, clamp(share, 0, 1)), pixel) <= LINK_PIXELS;
  };
  const ends = linksShown.find((link) => link[1] >= 0 && isUnder(link))?.slice(0, 2);
  return ends?.[0] === selected ? ends : ends?.reverse();
}

/** `point` is the pixel in cells. */
export function describe(map, pixel, point) {
  const { run, tick, shapes } = map;
  const [nodes, place] = [nodesAt(map, pixel), point.map(Math.round)];
  if (nodes.length) {
    const names = nodes.slice(0, MOST_NAMES).map((node) => run.names[node]).join(", ");
    const others = nodes.length > MOST_NAMES ? ` and ${nodes.length - MOST_NAMES} more` : "";
    return `${names}${others} at ${cell(...run.cellOf(nodes[0], tick))}${nodes.length > 1 ? "; each click picks the next" : ""}`;
  }
  const covers = ([low, high]) => point.every((part, axis) => part >= low[axis] && part < high[axis]);
  const isHere = (shape) => (shape.levels ? covers(shape.points) : cellKey(...cellOfShape(shape)) === cellKey(...place));
  const isOnMap = place.every((part, axis) => part >= -run.margin && part < run.size[axis] + run.margin);
  const parts = [
    cell(...place),
    isOnMap && run.degrees && degrees(run.site.degreesAt(...point)),
    isOnMap && run.terrain && `${Math.round(run.site.heightAt(...point) + run.terrain.elevationM)} m above the sea`,
    ...shapes.filter((shape) => shape.words && isHere(shape)).map((shape) => shape.words),
  ];
  return parts.filter(Boolean).join(" · ");
}
