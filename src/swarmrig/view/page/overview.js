// The side panel with no node selected: the tick's frames, the faults in force and the latest events.

import { element, facts, heading } from "./dom.js";
import { counted, metres, number, percent } from "./words.js";

const EVENTS_SHOWN = 14;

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
      ["Areas", summary.areas_total > 0 && `${summary.areas_visited} of ${summary.areas_total} visited`],
      ["Cost", summary.areas_total > 0 && summary.cost.toFixed(1)],
      ["Formed", "ticks_to_form" in summary && (summary.ticks_to_form === null ? "never" : `in tick ${summary.ticks_to_form}`)],
      ["Off slot", summary.formation_error > 0 && `${metres(summary.formation_error * run.cellM)} on average`],
      ["Collisions", summary.collisions],
      ["Leader changes", summary.leader_changes],
      ["Flown", metres((summary.distance ?? 0) * run.cellM)],
      ["Digest", summary.digest && element("code", summary.digest)],
    ]),
  ];
}
