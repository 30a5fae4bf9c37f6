// A node's belief set beside the truth.

import { DEAD, cellKey, cellOfShape } from "./run.js";

/** `stale` are the cells that it wrongly thinks open, and `overlooked` the open areas that it does not think so. */
export function compareAreas(run, tick, belief) {
  if (!belief?.open_areas) return null;
  const believed = new Map(belief.open_areas.map(([x, y]) => [cellKey(x, y), { x, y }]));
  // A belief is formed before the tick's moves, so it is held against the visits before them.
  const isOpen = (shape) => shape.tone === "open" && shape.from <= tick && shape.until >= tick;
  const open = new Map(run.shapes.filter(isOpen).map(cellOfShape).map(([x, y]) => [cellKey(x, y), { x, y }]));
  return {
    believed: believed.size,
    open: open.size,
    stale: [...believed].filter(([key]) => !open.has(key)).map(([, cell]) => cell),
    overlooked: [...open].filter(([key]) => !believed.has(key)).map(([, cell]) => cell),
  };
}

/** The oldest news first. */
export function comparePeers(run, tick, belief) {
  const peers = (belief?.peers ?? []).map(([node, x, y, told]) => {
    const [trueX, trueY] = run.cellOf(node, tick);
    const isDead = run.scenes[tick].statuses[node] === DEAD;
    return { node, x, y, age: tick - told, isDead, offM: Math.hypot(x - trueX, y - trueY) * run.cellM };
  });
  return peers.sort((a, b) => b.age - a.age || a.node - b.node);
}

/** Where its position fix puts it, if that is not where it was. */
export function falseFix(run, tick, node, detail) {
  const step = detail?.stepOf(node);
  if (!step || !run.faultsAt(tick).some((fault) => fault.kind === "drift" && fault.node === run.names[node])) return null;
  const [x, y] = run.cellOf(node, tick - 1);
  return step.x === x && step.y === y ? null : { ...step, offM: Math.hypot(step.x - x, step.y - y) * run.cellM };
}
