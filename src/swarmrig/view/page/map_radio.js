// Radio ranges, and a tick's frames. With a node selected, only its own are drawn.

import { DEAD } from "./run.js";
import { colourOf } from "./theme.js";

/** Past this many lines nothing can be made out, so an even sample is drawn. */
const MAX_LINKS = 600;
const MAX_LABELS = 6;

export function drawRanges(map) {
  const { pen, run, tick, scene, selected, layers, places, scale } = map;
  for (const node of layers.ranges ? run.names.keys() : selected === null ? [] : [selected]) {
    const range = run.rangeOf(node, tick);
    if (range === null || scene.statuses[node] === DEAD) continue;
    pen.circle(...places[node], (range / run.cellM) * scale);
    if (node === selected) pen.fill(colourOf(map, node), { alpha: 0.05, keep: true });
    pen.stroke(colourOf(map, node), { alpha: node === selected ? 0.55 : 0.3 });
  }
}

export function drawDelivered(map) {
  const { pen, colours, places } = map;
  const shown = links(map, map.detail.delivered);
  const isFew = shown.length < 60;
  for (const [sender, receiver] of shown) pen.line(...places[sender], ...places[receiver]);
  pen.stroke(colours.delivered, { alpha: isFew ? 0.5 : 0.3 });
  if (!isFew) return;
  for (const [sender, receiver] of shown) pen.circle(...along(places[sender], places[receiver], 0.8), 2);
  pen.fill(colours.delivered);
}

/** A dropped frame stops short of its receiver. One that never left is crossed out beside its sender. */
export function drawDropped(map) {
  const { pen, run, colours, places, mark, selected } = map;
  const shown = links(map, map.detail.dropped).map(([sender, receiver, reason]) => {
    const [x, y] = places[sender];
    const end = receiver < 0 ? [x - mark - 4, y + mark + 4] : along([x, y], places[receiver], 0.62);
    return { start: [x, y], end, reason };
  });
  const isFew = shown.length < 60;
  for (const { start, end } of shown) pen.line(...start, ...end);
  pen.stroke(colours.dropped, { alpha: isFew ? 0.7 : 0.35, dash: isFew ? [4, 3] : [] });
  for (const { end } of shown) pen.cross(...end, isFew ? 3 : 1.8);
  pen.stroke(colours.dropped, { width: isFew ? 1.5 : 1 });
  if (shown.length > MAX_LABELS * (selected === null ? 1 : 2)) return;
  for (const { end, reason } of shown) map.label(run.reasons[reason], ...end, 6, colours.dropped);
}

/** The selected link, beneath its frames. */
export function drawLink({ pen, colours, places, selected, peer }) {
  pen.line(...places[selected], ...places[peer]);
  pen.stroke(colours.accent, { width: 6, alpha: 0.2, cap: "round" });
}

/** Each sender and receiver once, with the third figure of their last row. They are noted as on show, to be picked. */
function links({ run, selected, linksShown }, flat) {
  const found = new Map();
  const stride = selected === null ? Math.ceil(flat.length / 3 / MAX_LINKS) : 1;
  for (let place = 0; place < flat.length; place += 3 * stride) {
    const [sender, receiver] = [flat[place], flat[place + 1]];
    if (selected !== null && sender !== selected && receiver !== selected) continue;
    found.set(receiver * run.names.length + sender, [sender, receiver, flat[place + 2]]);
  }
  linksShown.push(...found.values());
  return [...found.values()];
}

export const along = ([x, y], [endX, endY], share) => [x + (endX - x) * share, y + (endY - y) * share];
