// The side panel for one node: its state, its belief against the truth, and its inbox.

import { dot, element, facts, heading } from "./dom.js";
import { ailment } from "./fleet_list.js";
import { eventList } from "./overview.js";
import { colourOf } from "./theme.js";
import { HEADINGS, cell, counted, metres } from "./words.js";

const MAX_ROWS = 40;

export function inspector(view, onSeek, onClose) {
  const { run, tick, selected, detail } = view;
  const name = run.names[selected];
  const close = Object.assign(element("button.icon", "×"), { onclick: onClose, ariaLabel: "Select none" });
  const trouble = ailment(view, selected);
  const step = detail?.stepOf(selected);
  return [
    element("div.who", dot(colourOf(view, selected)), element("h3", name), element("span.warn", trouble), close),
    state(view, step),
    step ? [belief(view), peers(view), inbox(view)] : [heading("Belief"), element("p.muted", whyNone(view, trouble))],
    eventList(run.events.filter((event) => event.node === name), tick, onSeek),
  ];
}

function whyNone({ tick, detail }, trouble) {
  if (!detail) return "This tick's details did not arrive before the server ended.";
  return tick ? `It is ${trouble}, so it neither hears nor decides.` : "It has not taken its first step yet.";
}

function state({ run, tick, scene, selected, detail, fix }, step) {
  const isVehicle = selected !== run.ground;
  const sent = step && counted(detail.senders.filter((sender) => sender === selected).length, "frame");
  const facing = isVehicle ? `, heading ${HEADINGS[scene.headings[selected]]}` : "";
  return facts([
    ["At", cell(...run.cellOf(selected, tick)) + facing],
    ["Its fix", fix && element("span.wrong", `${cell(fix.x, fix.y)}, off by ${metres(fix.offM)}`)],
    ["Decided", step && `${step.move && isVehicle ? `move ${step.move}` : "hold"}, send ${sent}`],
    ["Battery", step?.battery != null && counted(step.battery, "tick")],
    ["Leader", step?.leader],
  ]);
}

function belief({ belief: held, areasBelieved: areas }) {
  if (!held) return [heading("Belief"), element("p.muted", "This agent reports none. Give it a belief() method.")];
  const { route, slot, texts } = held;
  const capitalised = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
  return [
    heading("Belief"),
    facts([
      ["Open areas", areas && areaVerdict(areas)],
      ["Route", route?.length > 0 && `${counted(route.length / 2, "point")}, next ${cell(...route)}`],
      ["Slot", slot && cell(...slot)],
      ...[...texts].sort().slice(0, MAX_ROWS).map(([key, text]) => [capitalised(key), text]),
    ]),
  ];
}

function areaVerdict({ believed, open, stale, overlooked }) {
  if (!stale.length && !overlooked.length) return `${believed}, which is right`;
  return [
    `thinks ${believed}, in truth ${open}`,
    stale.length > 0 && element("p.wrong", `○ ${stale.length} not open any more`),
    overlooked.length > 0 && element("p.wrong", `□ ${overlooked.length} open but overlooked`),
  ];
}

function peers({ run, belief: held, peersBelieved }) {
  if (!held?.peers) return null;
  const row = (tag, cells) => element("tr", cells.map((content) => element(tag, content)));
  const lines = peersBelieved.slice(0, MAX_ROWS).map(({ node, x, y, age, offM, isDead }) => {
    const who = [run.names[node], isDead && element("span.warn", " dead")];
    return row("td", [who, cell(x, y), counted(age, "tick"), metres(offM)]);
  });
  const table = lines.length > 0 && element("table", row("th", ["Node", "Thinks at", "News age", "Off by"]), lines);
  return [heading("Peers", `knows of ${peersBelieved.length}`), element("div.peers", table, more(peersBelieved))];
}

function inbox({ run, selected, detail }) {
  const [heard, missed] = [detail.delivered, detail.dropped].map((flat) => rowsWith(flat, 1, selected));
  const unsent = rowsWith(detail.dropped, 0, selected).filter(([, receiver]) => receiver < 0);
  const line = (left, right) => element("p", element("b", left), right);
  const frames = heard.slice(0, MAX_ROWS).map(([sender, , frame]) => {
    const [sent, bytes, words] = detail.frames[frame];
    const about = element("span.muted", `${bytes} B, sent in tick ${sent}`);
    return element("li", line(run.names[sender], about), element("code", words));
  });
  const drops = [...missed, ...unsent].slice(0, MAX_ROWS).map(([sender, receiver, reason]) => {
    const why = element("span.warn", `× dropped: ${run.reasons[reason]}`);
    return element("li", line(receiver < 0 ? "its own frame" : run.names[sender], why));
  });
  return [
    heading("Inbox", `${heard.length} heard, ${missed.length} missed`),
    element("ul.frames", frames, drops),
    more(heard),
    run.decoding && heard.length > 0 && element("p.muted", run.decoding),
  ];
}

function rowsWith(flat, column, node) {
  const found = [];
  for (let place = 0; place < flat.length; place += 3) {
    if (flat[place + column] === node) found.push(flat.slice(place, place + 3));
  }
  return found;
}

const more = (all) => all.length > MAX_ROWS && element("p.muted", `and ${all.length - MAX_ROWS} more`);
