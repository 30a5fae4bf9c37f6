// Frames and beliefs, which come in chunks of a few ticks. Chunks are kept zipped, and the latest few unzipped too.

import { fetchZipped, unzip } from "./source.js";

const UNZIPPED_CHUNKS = 12;

export class Details {
  constructor(run, onChange, onFailure) {
    Object.assign(this, { run, onChange, onFailure });
    this.zipped = new Map();
    this.unzipped = new Map();
    this.isBusy = this.isKeeping = false;
    this.keptUntil = this.lastAsked = 0;
  }

  /** This tick's details if they are at hand. They and their neighbours are sent for, one chunk at a time. */
  at(tick) {
    const { run } = this;
    const near = [tick, Math.min(tick + run.chunkTicks, run.last), Math.max(tick - run.chunkTicks, 0)];
    const wanted = near.find((each) => !this.peek(each));
    const isRushing = Math.abs(tick - this.lastAsked) > run.chunkTicks / 2;
    this.lastAsked = tick;
    if (isRushing) this.onChange(); // look again in the next frame, when the slider may have come to rest
    else if (wanted !== undefined && !this.isBusy && (!run.isLost || this.isHeld(wanted))) {
      this.isBusy = true;
      this.load(wanted).catch(this.onFailure).finally(() => {
        this.isBusy = false;
        this.onChange();
      });
    }
    return this.peek(tick);
  }

  async load(tick) {
    const chunk = this.chunkOf(tick);
    const { ticks, parts } = await unzip(await this.hold(tick));
    if (ticks.length < this.unzipped.get(chunk)?.length) return;
    this.unzipped.delete(chunk);
    this.unzipped.set(chunk, ticks.map((detail) => new Detail(detail, parts)));
    if (this.unzipped.size > UNZIPPED_CHUNKS) this.unzipped.delete(this.unzipped.keys().next().value);
  }

  /** A live run's server ends with it, so the page takes everything while it can. */
  async keepAll() {
    if (this.isKeeping) return;
    this.isKeeping = true;
    try {
      while (this.keptUntil <= this.run.last) {
        const tick = Math.min((this.chunkOf(this.keptUntil) + 1) * this.run.chunkTicks - 1, this.run.last);
        await this.hold(tick);
        this.keptUntil = tick + 1;
      }
    } finally {
      this.isKeeping = false;
    }
  }

  async hold(tick) {
    const chunk = this.chunkOf(tick);
    if (!this.isHeld(tick)) {
      const through = Math.max(tick, this.run.last);
      const bytes = await fetchZipped(`details/${chunk}`);
      if (!(this.zipped.get(chunk)?.through > through)) this.zipped.set(chunk, { bytes, through });
    }
    return this.zipped.get(chunk).bytes;
  }

  chunkOf(tick) {
    return Math.floor(tick / this.run.chunkTicks);
  }

  isHeld(tick) {
    return this.zipped.get(this.chunkOf(tick))?.through >= tick;
  }

  peek(tick) {
    return this.unzipped.get(this.chunkOf(tick))?.[tick % this.run.chunkTicks];
  }
}

/** `delivered` runs sender, receiver, frame; `dropped` runs sender, receiver, reason. */
class Detail {
  constructor(document, parts) {
    Object.assign(this, document, { parts });
  }

  /** Its route or its slot, as x, y, x, y and so on. */
  cellsOf(node, key) {
    const part = this.parts[this.beliefs[node]?.[key]];
    return Array.isArray(part) ? part : [];
  }

  /** The parts that can be drawn, and under `texts` the others. */
  beliefOf(node) {
    if (!this.beliefs[node]) return null;
    const belief = { texts: new Map() };
    for (const [key, place] of Object.entries(this.beliefs[node])) {
      const part = this.parts[place];
      if (typeof part === "string") belief.texts.set(key, part);
      else if (part) belief[key] = Array.isArray(part) ? part : [...this.rowsOf(part, key === "peers").values()];
    }
    return belief;
  }

  /** Open areas and peers come as differences from an earlier part. */
  rowsOf({ base, added, removed }, isPeers) {
    const [width, keyWidth] = isPeers ? [4, 1] : [2, 2];
    const found = base === null ? new Map() : this.rowsOf(this.parts[base], isPeers);
    for (const key of rows(removed, keyWidth)) found.delete(key.join());
    for (const row of rows(added, width)) found.set(row.slice(0, keyWidth).join(), row);
    return found;
  }

  heardBy(node) {
    return placesOf(this.delivered, node).map((place) => {
      const [sent, bytes, words] = this.frames[this.delivered[place + 2]];
      return { sender: this.delivered[place], sent, bytes, words, signal: this.signals[place / 3] };
    });
  }

  /** Frames that never left their sender are missed by node -1. */
  missedBy(node) {
    return placesOf(this.dropped, node).map((place) => ({ sender: this.dropped[place], reason: this.dropped[place + 2] }));
  }

  stepOf(node) {
    if (!this.steps[node]) return null;
    const [x, y, batteryTicks, batteryWh, command, leader] = this.steps[node];
    return { x, y, batteryTicks, batteryWh, command, leader };
  }
}

/** Where the rows with this receiver begin. */
function placesOf(flat, receiver) {
  const found = [];
  for (let place = 0; place < flat.length; place += 3) if (flat[place + 1] === receiver) found.push(place);
  return found;
}

/** A flat list as rows of this width. */
export function* rows(flat, width) {
  for (let place = 0; place < flat.length; place += width) yield flat.slice(place, place + width);
}
