// Where the selected node's picture of the world departs from the truth.

import { SHAPES } from "./pen.js";
import { colourOf } from "./theme.js";

const FEW_PEERS = 30;

export function drawBelief(map) {
  const { pen, run, colours, places, toX, toY, mark, areasBelieved, peersBelieved } = map;
  const radius = mark > 5 ? mark : 3.2;
  for (const { x, y } of areasBelieved?.stale ?? []) pen.circle(toX(x), toY(y), radius);
  for (const { x, y } of areasBelieved?.overlooked ?? []) pen.square(toX(x), toY(y), radius);
  pen.stroke(colours.wrong, { width: mark > 5 ? 1.8 : 1 });
  const isFew = peersBelieved.length <= FEW_PEERS;
  for (const { node, x, y, age } of peersBelieved.filter((peer) => peer.offM > 0)) {
    if (isFew) pen.line(toX(x), toY(y), ...places[node]);
    pen.stroke(colourOf(map, node), { alpha: 0.8, dash: [2, 2] });
    pen.outline(SHAPES.diamond, toX(x), toY(y), mark * 0.7);
    pen.fill(colours.field, { keep: true, alpha: 0.8 });
    pen.stroke(colourOf(map, node), { width: isFew ? 1.5 : 1 });
    if (isFew && age > 2) map.label(`${run.names[node]}, ${age} ticks ago`, toX(x), toY(y), mark, colours.muted);
  }
  drawFix(map);
}

function drawFix(map) {
  const { pen, colours, places, selected, fix, toX, toY, mark } = map;
  if (!fix) return;
  pen.line(toX(fix.x), toY(fix.y), ...places[selected]);
  pen.outline(SHAPES.diamond, toX(fix.x), toY(fix.y), mark * 0.7);
  pen.stroke(colours.wrong, { width: 1.5 });
  map.label("its own fix", toX(fix.x), toY(fix.y), mark, colours.wrong);
}
