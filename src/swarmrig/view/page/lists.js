// The side panel's lists. One that is cut short says by how much, and grows when asked.

import { element, section, withData } from "./dom.js";
import { number } from "./words.js";

const EVENTS_OF_A_KIND = 5;

export const linkButton = (words, data) => withData(element("button.link", words), data);

const more = (name, hidden) => hidden > 0 && linkButton(`and ${number(hidden)} more`, { more: name, key: "more" });

/** The first rows, each through `show`, and the button for the rest. */
export function cut({ extraRows }, name, rows, least, show) {
  const shown = rows.slice(0, least + (extraRows[name] ?? 0));
  return [shown.map(show), more(name, rows.length - shown.length)];
}

/** The latest of each kind, so that a flood of one kind hides no other. */
export function eventList({ tick, extraRows }, events) {
  const end = events.findLastIndex((event) => event.tick <= tick) + 1;
  const [items, counts] = [[], new Map()];
  for (let place = end - 1; place >= 0; place--) {
    const event = events[place];
    counts.set(event.kind, (counts.get(event.kind) ?? 0) + 1);
    if (counts.get(event.kind) > EVENTS_OF_A_KIND + (extraRows.events ?? 0)) continue;
    const words = element(event.isAlarming ? "span.warn" : "span", event.words);
    const button = withData(element("button", element("span.muted", event.tick), words), { tick: event.tick });
    items.push(withData(element("li", button), { key: event.number }));
  }
  const list = items.length ? element("ol.events", items) : element("p.muted", "None yet.");
  return section("Events", "the latest of each kind", list, more("events", end - items.length));
}

/** Those in force, the latest first. */
export function faultList(view, faults) {
  const show = ({ words, tick, until, ends }) => {
    const last = until < Infinity ? until : ends;
    const ticks = last ? `tick ${number(tick)} until ${number(last)}` : `from tick ${number(tick)}`;
    return element("p.span", element("span.warn", words), element("span.muted", ticks));
  };
  return faults.length > 0 && section("Faults", `${faults.length} in force`, cut(view, "faults", faults.toReversed(), 6, show));
}
