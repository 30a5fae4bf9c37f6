// The run so far: a scene for each tick, and what its events add up to.

export const [AWAKE, FROZEN, DEAD] = [0, 1, 2];

/** A fault's own event tells of these, or a mark on the map does. */
const UNLISTED = new Set(["reported", "new_no_fly", "new_area", "killed", "frozen", "thawed"]);

export const cellKey = (x, y) => `${x},${y}`;

export class Run {
  constructor(mission) {
    Object.assign(this, mission);
    this.ground = this.names.length - 1;
    this.scenes = [];
    this.areas = new Map();
    for (const cell of mission.areas) this.addArea(cell, 0);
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

  add({ xy, headings, statuses, figures, events = [], begun, reach = this.scenes.at(-1).reach }) {
    const tick = this.scenes.length;
    this.scenes.push({
      xy: Int32Array.from(xy),
      headings: Uint8Array.from(headings),
      statuses: Uint8Array.from(statuses),
      figures,
      reach,
    });
    for (const event of events) this.note({ ...event, tick }, begun[event.fault]);
  }

  note(event, lasting) {
    const { kind, cell, tick } = event;
    if (kind === "new_area") this.addArea(cell, tick);
    if (kind === "visited") Object.assign(this.areas.get(cellKey(...cell)), { visitedAt: tick, by: event.node });
    if (kind === "new_no_fly") this.newNoFly.push(event);
    if (kind === "fault") this.faults.set(event.fault, { ...event, ...lasting, until: lasting ? Infinity : tick });
    if (kind === "fault_over") this.faults.get(event.fault).until = tick;
    if (!UNLISTED.has(kind)) this.events.push(event);
  }

  addArea([x, y], from) {
    this.areas.set(cellKey(x, y), { x, y, from, visitedAt: Infinity });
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
