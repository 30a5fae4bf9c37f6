// The run so far: a scene for each tick, and what its events add up to.

export const [AWAKE, FROZEN, DEAD] = [0, 1, 2];

/** A fault's own event tells of these, or a mark on the map does. */
const UNLISTED = new Set(["reported", "new_no_fly", "new_area", "killed", "frozen", "thawed"]);

export const cellKey = (x, y) => `${x},${y}`;

export const cellOfShape = (shape) => shape.points[0].map(Math.round);

export class Run {
  constructor(mission) {
    Object.assign(this, mission);
    this.ground = this.names.length - 1;
    this.scenes = [];
    this.shapes = [];
    this.drawn = new Map();
    this.legend = new Map();
    this.newNoFly = [];
    this.events = [];
    this.faults = new Map();
    this.state = {};
    this.isLost = false;
  }

  get last() {
    return this.scenes.length - 1;
  }

  get isLive() {
    return Boolean(this.state.control) && !this.isLost;
  }

  add({ xy, headings, statuses, figures, events = [], drawn = [], erased = [], begun, reach = this.scenes.at(-1).reach }) {
    const tick = this.scenes.length;
    this.scenes.push({
      xy: Float32Array.from(xy),
      headings: Uint8Array.from(headings),
      statuses: Uint8Array.from(statuses),
      figures,
      reach,
    });
    for (const event of events) this.note({ ...event, tick }, begun[event.fault]);
    for (const shape of erased) this.drawn.get(JSON.stringify(shape)).until = tick;
    for (const shape of drawn) this.draw(shape, tick);
  }

  note(event, lasting) {
    const { kind, tick } = event;
    if (kind === "new_no_fly") this.newNoFly.push(event);
    if (kind === "fault") this.faults.set(event.fault, { ...event, ...lasting, until: lasting ? Infinity : tick });
    if (kind === "fault_over") this.faults.get(event.fault).until = tick;
    if (!UNLISTED.has(kind)) this.events.push(event);
  }

  draw(given, from) {
    const shape = { ...given, from, until: Infinity };
    this.shapes.push(shape);
    this.drawn.set(JSON.stringify(given), shape);
    if (shape.name) this.legend.set(shape.name, shape);
  }

  /** `time` may lie between two ticks. */
  shapesAt(time) {
    return this.shapes.filter((shape) => shape.from <= time && time < shape.until);
  }

  faultsAt(tick) {
    return [...this.faults.values()].filter((fault) => fault.tick <= tick && tick < fault.until);
  }

  cellOf(node, tick) {
    const { xy } = this.scenes[tick];
    return [xy[2 * node], xy[2 * node + 1]];
  }

  rangeOf(node, tick) {
    const { range_m: common, own_range_m: own } = this.scenes[tick].reach;
    return node in own ? own[node] : common;
  }
}
