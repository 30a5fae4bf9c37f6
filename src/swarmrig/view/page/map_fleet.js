// The nodes themselves, where they have been, and where they mean to go.

import { SHAPES } from "./pen.js";
import { AWAKE, DEAD, FROZEN } from "./run.js";
import { colourOf } from "./theme.js";

/** Points for the whole fleet, so that a large one gets shorter lines and not a slower map. */
const TRAIL_POINTS = 3000;
const MAX_TRAIL_TICKS = 40;
const SELECTED_TRAIL_TICKS = 300;
const [INCIDENT_TICKS, NAMED_INCIDENTS] = [8, 6];
/** In a larger fleet, routes and names would hide the map. */
export const SMALL_FLEET = 30;

export function drawTrails(map) {
  const { pen, run, tick, selected, mark } = map;
  const ticks = Math.min(Math.ceil(TRAIL_POINTS / run.ground), MAX_TRAIL_TICKS * (run.airframes.some(Boolean) ? 3 : 1));
  for (let node = 0; node < run.ground; node++) {
    const isSelected = node === selected;
    trace(map, node, Math.max(tick - (isSelected ? SELECTED_TRAIL_TICKS : ticks), 0));
    const width = isSelected ? 2 : mark > 5 && run.ground <= SMALL_FLEET ? 1.8 : 1;
    pen.stroke(colourOf(map, node), { width, alpha: selected === null ? 0.55 : isSelected ? 0.75 : 0.2 });
  }
}

function trace({ pen, run, tick, toX, toY, places }, node, first) {
  for (let each = first; each < tick; each++) {
    const { xy } = run.scenes[each];
    pen.context.lineTo(toX(xy[2 * node]), toY(xy[2 * node + 1]));
  }
  pen.context.lineTo(...places[node]);
}

export function drawRoutes(map) {
  const { pen, run, detail, selected, places, toX, toY, mark } = map;
  for (let node = 0; node < run.ground; node++) {
    const [route, slot] = ["route", "slot"].map((key) => detail.cellsOf(node, key));
    const isSelected = node === selected;
    const alpha = selected === null || isSelected ? 0.85 : 0.25;
    if (route.length && (isSelected || (selected === null && run.ground <= SMALL_FLEET))) {
      pen.context.moveTo(...places[node]);
      for (let place = 0; place < route.length; place += 2) pen.context.lineTo(toX(route[place]), toY(route[place + 1]));
      pen.stroke(colourOf(map, node), { width: 1.8, alpha, dash: [0.1, 5], cap: "round" });
    }
    if (slot.length) {
      pen.square(toX(slot[0]), toY(slot[1]), Math.max(map.scale * 0.5, mark + 1.5));
      pen.stroke(colourOf(map, node), { alpha, width: 1.3, dash: [3, 2] });
    }
  }
}

export function drawNodes(map) {
  const { pen, run, scene, colours, selected, places, mark } = map;
  for (let node = run.ground; node >= 0; node--) {
    const [[x, y], colour, status] = [places[node], colourOf(map, node), scene.statuses[node]];
    if (status === DEAD) {
      pen.cross(x, y, mark * 0.6);
      pen.stroke(colour, { width: mark > 5 ? 2.6 : 1.5, cap: "round" });
      continue;
    }
    const shape = run.airframes[node] === "fixed-wing" ? "aeroplane" : (run.motions[node] ?? "house");
    pen.outline(SHAPES[shape], x, y, mark, (scene.bearings[node] * Math.PI) / 180);
    pen.fill(status === FROZEN ? colours.field : colour, { keep: true });
    pen.stroke(status === FROZEN ? colour : colours.field, { width: status === FROZEN ? 1.5 : 1 });
  }
  if (selected === null) return;
  pen.circle(...places[selected], mark + 5);
  pen.stroke(colourOf(map, selected), { width: 2 });
}

export function nameNodes(map) {
  const { run, scene, detail, selected, layers, places, mark, scale } = map;
  const all = layers.names && (run.ground <= SMALL_FLEET || scale > 8) ? run.names.keys() : [];
  for (const node of new Set(selected === null ? all : [selected, ...all])) {
    const role = [detail?.stepOf(node)?.leader === run.names[node] && "leads", scene.doing[node]].filter(Boolean).join(", ");
    const status = { [AWAKE]: role, [FROZEN]: "frozen", [DEAD]: "dead" }[scene.statuses[node]];
    const gap = mark + (node === selected ? 8 : 4);
    map.label(`${run.names[node]} ${status}`.trim(), ...places[node], gap, colourOf(map, node), node === selected);
  }
}

/** Near misses and the like stay ringed for a while, where they happened. */
export function drawIncidents({ pen, run, tick, colours, toX, toY, mark, label }) {
  const isRecent = (event) => event.tick <= tick && event.tick > tick - INCIDENT_TICKS;
  const recent = run.events.filter((event) => isRecent(event) && event.isAlarming && event.fault === null && event.node);
  for (const { kind, node, tick: then } of recent) {
    const [x, y] = run.pointOf(run.names.indexOf(node), then);
    pen.circle(toX(x), toY(y), mark + 3);
    if (recent.length <= NAMED_INCIDENTS) label(kind.replaceAll("_", " "), toX(x), toY(y), mark + 6, colours["tone-alert"]);
  }
  pen.stroke(colours["tone-alert"], { width: 1.5 });
}

/** The kills, restarts and areas that wait for the next tick. */
export function drawPending({ pen, run, tick, colours, places, toX, toY, mark, label }) {
  for (const { kind, node, cell } of tick === run.last ? run.pending.filter((fault) => fault.node ?? fault.cell) : []) {
    const [x, y] = cell ? [toX(cell[0]), toY(cell[1])] : places[run.names.indexOf(node)];
    pen.circle(x, y, cell ? mark * 0.6 : mark + 2);
    if (cell) pen.fill(colours["tone-open"], { alpha: 0.5, keep: true });
    pen.stroke(colours.dropped, { width: 1.5, dash: [3, 2] });
    label(`${kind.replace("_", " ")} next tick`, x, y, mark + 8, colours.dropped, true);
  }
}
