// The selected link in the side panel: its length, what crossed it in this tick, and the ground between its ends.

import { element, facts, section, svg } from "./dom.js";
import { along } from "./map_radio.js";
import { dbm, metres } from "./words.js";

const [WIDTH, HEIGHT, TOP, BOTTOM] = [316, 96, 16, 8];
const SAMPLES = 160;

/** Until another is chosen, a vehicle's link is that to the ground station. */
export function link(view) {
  const { run, tick, scene, selected } = view;
  const peer = view.peer ?? run.ground;
  if (peer === selected) return null;
  const ends = [selected, peer].map((node) => {
    const point = run.pointOf(node, tick);
    const antenna = run.terrain?.antennasM[Number(node === run.ground)] ?? 0;
    return { name: run.names[node], point, up: Math.max(scene.up[node], run.site.heightAt(...point) + antenna) };
  });
  const length = Math.hypot(...ends[0].point.map((part, axis) => part - ends[1].point[axis])) * run.cellM;
  const rows = [["Heard it", crossing(view, peer, selected)], ["Was heard", crossing(view, selected, peer)]];
  const signal = [selected, peer].includes(run.ground) ? view.detail?.groundSignals?.[Math.min(selected, peer)] : undefined;
  rows.unshift(["Mean signal", signal === null ? "blocked" : signal !== undefined && dbm(signal)]);
  const range = Math.max(...[selected, peer].map((node) => run.rangeOf(node, tick) ?? Infinity));
  rows.unshift(["Range", length > range && element("span.warn", `${metres(range)}, which the link exceeds`)]);
  return section(`Link to ${run.names[peer]}`, `${metres(length)} on the map`, facts(rows), run.terrain && profile(run, ends));
}

function crossing({ run, detail }, sender, receiver) {
  if (!detail) return null;
  const [heard, missed] = [detail.heardBy(receiver), detail.missedBy(receiver)].map((all) => all.filter((each) => each.sender === sender));
  if (heard.length) return heard[0].signal == null ? "yes" : `at ${dbm(heard[0].signal)}`;
  return missed.length ? element("span.warn", `dropped: ${run.reasons[missed[0].reason]}`) : element("span.muted", "nothing in this tick");
}

function profile({ site }, [near, far]) {
  const shares = Array.from({ length: SAMPLES + 1 }, (_, place) => place / SAMPLES);
  const ground = shares.map((share) => site.heightAt(...along(near.point, far.point, share)));
  const gaps = shares.map((share, place) => near.up + (far.up - near.up) * share - ground[place]);
  const into = -Math.min(...gaps);
  const [low, high] = [Math.min, Math.max].map((pick) => pick(...ground, near.up, far.up));
  const toY = (up) => (HEIGHT - BOTTOM - ((up - low) / (high - low || 1)) * (HEIGHT - TOP - BOTTOM)).toFixed(1);
  const land = shares.map((share, place) => `${(share * WIDTH).toFixed(1)} ${toY(ground[place])}`).join("L");
  const isBlocked = into >= 0.5;
  const verdict = isBlocked ? `The ground rises ${metres(into)} above the line of sight.` : "The line of sight is clear.";
  const drawing = svg(
    "svg",
    { class: "profile", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The ground between the link's ends" },
    svg("path", { class: "land", d: `M0 ${HEIGHT}L${land}V${HEIGHT}z` }),
    svg("path", { class: isBlocked ? "sight warn" : "sight", d: `M0 ${toY(near.up)}L${WIDTH} ${toY(far.up)}` }),
    svg("text", { x: 0, y: 10 }, near.name),
    svg("text", { x: WIDTH / 2, y: 10, "text-anchor": "middle" }, `${metres(high - low)} from bottom to top`),
    svg("text", { x: WIDTH, y: 10, "text-anchor": "end" }, far.name),
  );
  return [drawing, element(isBlocked ? "p.warn" : "p.muted", verdict)];
}
