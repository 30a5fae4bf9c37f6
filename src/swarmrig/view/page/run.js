// The run so far: a scene for each tick, and what its events add up to.

import { Site } from "./site.js";

export const [AWAKE, FROZEN, DEAD] = [0, 1, 2];

/** A fault's own event tells of these, or a mark on the map does. */
const UNLISTED = new Set(["reported", "new_no_fly", "new_area", "killed", "frozen", "thawed"]);

export const cellKey = (x, y) => `${x},${y}`;

/** Whether a fault or an event is this node's. */
export const concerns = ({ node, nodes }, name) => node === name || Boolean(nodes?.includes(name));

export const cellOfShape = (shape) => shape.points[0].map(Math.round);

export class Run {
  constructor(mission) {
    Object.assign(this, mission);
    this.ground = this.names.length - 1;
    this.scenes = [];
    this.shapes = [];
    this.site = new Site(mission);
    this.legend = new Map();
    this.newNoFly = [];
    this.events = [];
    this.faults = new Map();
    this.state ??= {};
    this.isLost = false;
  }

  get last() {
    return this.scenes.length - 1;
  }

  get isLive() {
    return Boolean(this.state.control) && !this.isLost;
  }

  /** Whether the page may pause this run and add faults to it. */
  get obeys() {
    return this.isLive && this.state.control.obeys;
  }

  /** The faults that were asked for and have not begun. */
  get pending() {
    return this.isLive ? (this.state.pending ?? []).filter((fault) => fault.at > this.last) : [];
  }

  add({ xy, up, bearings, statuses, figures, charges, doing = {}, events = [], drawn = [], erased = [], begun, reach, wind }) {
    const tick = this.scenes.length;
    this.scenes.push({
      xy: Float32Array.from(xy),
      up: Float32Array.from(up),
      bearings: Uint16Array.from(bearings),
      statuses: Uint8Array.from(statuses),
      charges: charges && Int8Array.from(charges),
      reach: reach ?? this.scenes.at(-1).reach,
      wind: wind ?? this.scenes.at(-1).wind,
      figures,
      doing,
    });
    for (const event of events) this.note({ ...event, tick }, begun[event.fault]);
    for (const number of erased) this.shapes[number].until = tick;
    for (const shape of drawn) {
      this.shapes.push(Object.assign(shape, { from: tick, until: Infinity }));
      this.hasRasters ||= Boolean(shape.levels);
      if (shape.name) this.legend.set(shape.name, shape);
    }
  }

  note(event, lasting) {
    const { kind, tick } = event;
    if (kind === "new_no_fly") this.newNoFly.push(event);
    if (kind === "fault") this.faults.set(event.fault, { ...event, nodes: [], ...lasting, until: lasting ? Infinity : tick });
    if (kind === "fault_over") this.faults.get(event.fault).until = tick;
    if (!UNLISTED.has(kind)) this.events.push({ ...event, number: this.events.length, nodes: this.faults.get(event.fault)?.nodes });
  }

  /** `time` may lie between two ticks. */
  shapesAt(time) {
    return this.shapes.filter((shape) => shape.from <= time && time < shape.until);
  }

  faultsAt(tick) {
    return [...this.faults.values()].filter((fault) => fault.tick <= tick && tick < fault.until);
  }

  cellOf(node, tick) {
    return this.pointOf(node, tick).map(Math.round);
  }

  /** In cells, with fractions. */
  pointOf(node, tick) {
    const { xy } = this.scenes[tick];
    return [xy[2 * node], xy[2 * node + 1]];
  }

  rangeOf(node, tick) {
    const { range_m: common, own_range_m: own } = this.scenes[tick].reach;
    return node in own ? own[node] : common;
  }
}
