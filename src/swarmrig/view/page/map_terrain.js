// The map's lowest layers: the ground, no-fly cells, zones and hazards; and its scale and the wind.

import { rows } from "./details.js";
import { byId, changeDetector, contextOf } from "./dom.js";
import { Pen, SHAPES } from "./pen.js";
import { metres, roundUp } from "./words.js";

const GRID_PIXELS = 9;
const noFlyPictures = new WeakMap();
const hasNewGround = changeDetector();

/** What never changes has a canvas of its own, which is painted again only when the camera moves. */
export function drawGround(map) {
  const { run, colours, scale, width, height, toX, toY } = map;
  if (!hasNewGround(run.hasRasters, colours, scale, width, height, toX(0), toY(0), devicePixelRatio)) return;
  const pen = new Pen(contextOf(byId("ground"), width, height), colours);
  const whole = box(map, -run.margin, -run.margin, ...run.size.map((cells) => cells + run.margin - 1));
  const trace = (flat) => pen.outline([...rows(flat, 2)].map(([x, y]) => [toX(x), toY(y)]), 0, 0, 1);
  pen.context.rect(...whole);
  pen.fill(colours.field, { keep: true });
  pen.stroke(colours.line);
  if (run.terrain) {
    pen.picture(run.site.relief, whole, { smooth: true, blend: run.hasRasters ? "luminosity" : "source-over" }); // grey leaves colour to them
    run.terrain.contours.forEach(trace);
    pen.stroke(colours.muted, { alpha: 0.35, width: 0.8 });
  } else drawGrid({ ...map, pen });
  pen.picture(noFlyPicture(map), whole, { smooth: scale * devicePixelRatio < 1, alpha: run.zones.length ? 0.55 : 1 });
  pen.context.save();
  pen.context.rect(...whole);
  pen.context.clip();
  pen.context.beginPath();
  for (const { kind, rings } of run.zones) {
    rings.forEach(trace);
    pen.stroke(colours.muted, { width: 1.3, dash: kind === "fence" ? [7, 4] : [] });
  }
  pen.context.restore();
}

export function nameZones({ run, colours, toX, toY, label }) {
  for (const { name, middle: [x, y] } of run.zones) if (name) label(name, toX(x), toY(y), 0, colours.muted);
}

export function drawHazards(map) {
  const { pen, run, colours, tick } = map;
  for (const { cell, tick: from } of run.newNoFly) if (from <= tick) pen.context.rect(...box(map, ...cell, ...cell));
  pen.fill(colours["no-fly"], { keep: true });
  pen.stroke(colours.dropped);
  for (const { positionM } of map.faults.filter((fault) => fault.positionM)) {
    const [x, y] = [map.toX(positionM[0] / run.cellM), map.toY(positionM[1] / run.cellM)];
    for (const radius of [1.5, 6, 11]) pen.circle(x, y, radius);
    pen.stroke(colours.dropped, { width: 1.3 });
    map.label("jammer", x, y, 14, colours.dropped);
  }
  for (const { region } of map.faults.filter((fault) => fault.region)) {
    const [left, top, ...size] = box(map, ...region);
    pen.context.rect(left, top, ...size);
    pen.fill(colours.dropped, { alpha: 0.09, keep: true });
    pen.stroke(colours.dropped, { dash: [2, 3] });
    pen.text("blackout", left + 5, top + 10, colours.dropped, { halo: false });
  }
}

/** The arrow points where the wind blows to. */
export function drawWind({ pen, colours, width, height, scene: { wind } }) {
  if (!wind.speed_mps && !wind.gust_mps) return;
  if (wind.speed_mps) pen.outline(SHAPES.arrow, width - 22, height - 42, 10, ((wind.from_deg + 180) * Math.PI) / 180);
  pen.stroke(colours.ink, { width: 1.6, cap: "round" });
  const gusts = wind.gust_mps ? `, gusts ${wind.gust_mps}` : "";
  pen.text(`wind ${wind.speed_mps} m/s from ${wind.from_deg}°${gusts}`, width - 12, height - 22, colours.ink, { align: "right" });
}

export function drawScale({ pen, run, colours, scale, height }) {
  const length = roundUp((40 / scale) * run.cellM);
  pen.outline([[0, -4], [0, 0], [(length / run.cellM) * scale, 0], [(length / run.cellM) * scale, -4]], 14, height - 12, 1);
  pen.stroke(colours.muted);
  pen.text(metres(length), 14, height - 25, colours.muted);
  if (run.terrain) pen.text(`contours every ${metres(run.terrain.intervalM)}`, 14, height - 40, colours.muted);
}

/** The left, top, width and height in pixels of these cells. */
function box({ toX, toY, scale }, west, south, east, north) {
  return [toX(west - 0.5), toY(north + 0.5), (east - west + 1) * scale, (north - south + 1) * scale];
}

function drawGrid(map) {
  const { pen, run, colours, scale, toX, toY } = map;
  const [width, height] = run.size;
  const [left, top, across, down] = box(map, 0, 0, width - 1, height - 1);
  const step = scale < GRID_PIXELS ? roundUp((4 * GRID_PIXELS) / scale) : 1;
  const sharp = (pixel) => Math.round(pixel) + 0.5;
  for (let x = 0; x < width; x += step) pen.line(sharp(toX(x - 0.5)), top, sharp(toX(x - 0.5)), top + down);
  for (let y = 0; y < height; y += step) pen.line(left, sharp(toY(y - 0.5)), left + across, sharp(toY(y - 0.5)));
  pen.stroke(colours.grid);
  pen.context.rect(sharp(left), sharp(top), Math.round(across), Math.round(down));
  pen.stroke(colours.line);
}

/** A pixel for each cell, painted once for each theme. */
function noFlyPicture({ run, colours }) {
  if (!noFlyPictures.has(colours)) {
    const picture = new OffscreenCanvas(...run.size.map((cells) => cells + 2 * run.margin));
    const context = Object.assign(picture.getContext("2d"), { fillStyle: colours["no-fly"] });
    for (const [x, y] of rows(run.noFly, 2)) context.fillRect(x + run.margin, y + run.margin, 1, 1);
    noFlyPictures.set(colours, picture.transferToImageBitmap());
  }
  return noFlyPictures.get(colours);
}
