// The side panel with no node selected: the tick's frames, the faults in force and the latest events.

import { element, facts, section } from "./dom.js";
import { cut, eventList, faultList } from "./lists.js";
import { counted, exactPercent, metres, number, titled } from "./words.js";

/** The rig's own figures, which the page shows elsewhere or not at all. The rest are the mission's and the watchers'. */
const COMMON = /^(ticks|distance|longest_flight|no_fly_entries|refused_moves|ground_contact|loop_seconds|(frames|bytes)_.*)$/;
const OF_AREAS = /^(cost|areas_.*|duplicate_visits|report_delay)$/;
const UNITS = { _m: "m", _s: "s", _ms: "ms", _mps: "m/s", _wh: "Wh", _dbm: "dBm" };

function ownFigures(summary) {
  const isCount = (name) => name.endsWith("_count") && name.replace(/_count$/, "") in summary;
  const isShown = (name) => !COMMON.test(name) && !isCount(name) && !(summary.areas_total === 0 && OF_AREAS.test(name));
  return Object.entries(summary).filter(([name, value]) => isShown(name) && (value === null || typeof value === "number"));
}

/** A figure may come with the count that it is the mean of, or with its parts. */
function remark(summary, name) {
  const [count, parts] = [summary[`${name}_count`], Object.entries(summary[`${name}_by`] ?? {})];
  if (name === "cost") return " (distance less areas visited)";
  if (parts.length) return ` (${parts.map(([cause, part]) => `${cause.replaceAll("_", " ")} ${part}`).join(", ")})`;
  return count ? ` (mean of ${number(count)})` : "";
}

export function overview(view) {
  const { run, scene, faults } = view;
  const { range_m: range, loss } = scene.reach;
  const doing = Object.entries(scene.doing).filter(([, words]) => words);
  return [
    section("Frames in this tick", `${number(scene.figures.sent)} sent`, frameBars(view)),
    section("Radio", null, facts([["Range", range === null ? "no limit" : `${number(range)} m`], ["Loss", `${exactPercent(loss)}%`]])),
    faultList(view, faults),
    doing.length > 0 && section("Doing", null, cut(view, "doing", doing, 6, ([node, words]) => element("p", `${run.names[node]}: ${words}`))),
    run.caveat && section("Site", null, element("p.muted", run.caveat)),
    eventList(view, run.events),
  ];
}

function frameBars({ run, scene, detail }) {
  const { delivered, due } = scene.figures;
  const counts = new Map(detail || due === delivered ? [] : [["dropped", due - delivered]]);
  for (let place = 2; place < detail?.dropped.length; place += 3) {
    const reason = `dropped: ${run.reasons[detail.dropped[place]]}`;
    counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  const bars = [["delivered", delivered], ...[...counts].sort()].map(([name, count]) => {
    const bar = element("i.warn");
    bar.style.width = `${(100 * count) / (due || 1)}%`;
    return [element("span", name), bar, element("b", number(count))];
  });
  return element("div.bars", bars);
}

/** In the last tick, above whatever else the panel shows. It leaves room for a selected node. */
export function result(view) {
  const { run, tick, selected } = view;
  const { summary } = run.state;
  if (!summary || tick !== run.last) return null;
  const rows = [
    ["Outcome", `${summary.outcome} after ${counted(summary.ticks, "tick")}`],
    ["Flaw", summary.flaw],
    ...ownFigures(summary).map(([name, value]) => figure(summary, name, value)),
    ["Flown", metres((summary.distance ?? 0) * run.cellM)],
    ["Digest", summary.digest && element("code", summary.digest)],
  ];
  const [shown, more] = cut(view, "result", rows.filter(([, value]) => value), selected === null ? Infinity : 5, (row) => row);
  return section("Result", null, facts(shown), more);
}

/** A unit at the end of its name goes after its value. */
function figure(summary, name, value) {
  const ending = Object.keys(UNITS).find((each) => name.endsWith(each));
  const words = value === null ? "none" : [number(value), UNITS[ending]].filter(Boolean).join(" ");
  return [titled(ending ? name.slice(0, -ending.length) : name), words + remark(summary, name)];
}
