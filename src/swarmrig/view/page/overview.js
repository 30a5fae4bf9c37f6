// The side panel with no node selected: the tick's frames, the faults in force and the latest events.

import { element, facts, heading } from "./dom.js";
import { counted, metres, number, percent } from "./words.js";

const EVENTS_SHOWN = 14;
/** The rig's own figures, which the page shows elsewhere or not at all. The rest are the mission's and the watchers'. */
const COMMON = /^(ticks|distance|longest_flight|no_fly_entries|refused_moves|ground_contact|loop_seconds|(frames|bytes)_.*)$/;
const OF_AREAS = /^(cost|areas_.*|duplicate_visits|report_delay)$/;

function ownFigures(summary) {
  const isShown = (name) => !COMMON.test(name) && !(summary.areas_total === 0 && OF_AREAS.test(name));
  return Object.entries(summary).filter(([name, value]) => isShown(name) && (value === null || typeof value === "number"));
}

const titled = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export function overview(view, onSeek) {
  const { run, tick, scene, faults } = view;
  const { summary } = run.state;
  return [
    tick === run.last && summary && result(run, summary),
    heading("Frames in this tick", `${number(scene.figures.sent)} sent`),
    frameBars(view),
    heading("Radio"),
    facts([
      ["Range", scene.reach.range_m === null ? "no limit" : metres(scene.reach.range_m)],
      ["Loss", percent(scene.reach.loss)],
      ["Faults", faults.length ? faults.slice(-6).map((fault) => element("p.warn", fault.words)) : "none in force"],
    ]),
    run.caveat && [heading("Site"), element("p.muted", run.caveat)],
    eventList(run.events, tick, onSeek),
  ];
}

export function eventList(events, tick, onSeek) {
  const end = events.findLastIndex((event) => event.tick <= tick) + 1;
  const items = events.slice(Math.max(end - EVENTS_SHOWN, 0), end).reverse().map((event) => {
    const words = element(event.kind === "fault" ? "span.warn" : "span", event.words);
    const button = element("button", element("span.muted", event.tick), words);
    return element("li", Object.assign(button, { tabIndex: -1, onclick: () => onSeek(event.tick) }));
  });
  return [heading("Events", "latest first"), items.length ? element("ol.events", items) : element("p.muted", "None yet.")];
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

function result(run, summary) {
  return [
    heading("Result"),
    facts([
      ["Outcome", `${summary.outcome} after ${counted(summary.ticks, "tick")}`],
      ...ownFigures(summary).map(([name, value]) => [titled(name), value === null ? "none" : number(value)]),
      ["Flaw", summary.flaw],
      ["Flown", metres((summary.distance ?? 0) * run.cellM)],
      ["Digest", summary.digest && element("code", summary.digest)],
    ]),
  ];
}
