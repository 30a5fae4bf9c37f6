// The side panel for one node: its state, one of its links, its belief against the truth, and its inbox.

import { dot, element, facts, section, withData } from "./dom.js";
import { ailment } from "./fleet_list.js";
import { link } from "./link.js";
import { cut, eventList, faultList, linkButton } from "./lists.js";
import { concerns } from "./run.js";
import { colourOf } from "./theme.js";
import { cell, compass, counted, dbm, degrees, metres, titled } from "./words.js";

const ROWS = 12;

export function inspector(view) {
  const { run, selected, detail, faults } = view;
  const name = run.names[selected];
  const close = Object.assign(withData(element("button.icon", "×"), { close: true }), { ariaLabel: "Select none" });
  const trouble = ailment(view, selected);
  const step = detail?.stepOf(selected);
  return [
    element("div.who", dot(colourOf(view, selected)), element("h3", name), element("span.warn", trouble), close),
    state(view, step),
    faultList(view, faults.filter((fault) => concerns(fault, name))),
    link(view),
    step ? [belief(view), peers(view), inbox(view)] : section("Belief", null, element("p.muted", whyNone(view, trouble))),
    eventList(view, run.events.filter((event) => concerns(event, name))),
  ];
}

function whyNone({ tick, detail }, trouble) {
  if (!detail) return "This tick's details did not arrive before the server was lost.";
  if (!tick) return "It has not taken its first step yet.";
  return trouble ? `It is ${trouble}, so it neither hears nor decides.` : "Nothing is known of its step in this tick.";
}

function state({ run, tick, scene, selected, detail, fix }, step) {
  const isVehicle = selected !== run.ground;
  const sent = step && counted(detail.senders.filter((sender) => sender === selected).length, "frame");
  const facing = isVehicle ? `, heading ${compass(scene.bearings[selected])}` : "";
  const point = run.pointOf(selected, tick);
  const place = run.site.degreesAt(...point);
  return facts([
    ["At", cell(...run.cellOf(selected, tick)) + facing],
    ["Place", place && degrees(place)],
    ["Height", isVehicle && height(run, scene.up[selected], point)],
    ["Speed", run.airframes[selected] && tick > 0 && speed(run, point, run.pointOf(selected, tick - 1))],
    ["Its fix", fix && element("span.wrong", `${cell(fix.x, fix.y)}, off by ${metres(fix.offM)}`)],
    ["Decided", step && `${isVehicle ? step.command : "hold"}, send ${sent}`],
    ["Battery", scene.charges?.[selected] >= 0 && battery(scene.charges[selected], step)],
    ["Leader", step?.leader],
  ]);
}

const speed = (run, [x, y], [lastX, lastY]) => `${((Math.hypot(x - lastX, y - lastY) * run.cellM) / run.tickS).toFixed(1)} m/s over the ground`;

function battery(percent, step) {
  const left = [step?.batteryWh != null && `${step.batteryWh.toFixed(1)} Wh`, step?.batteryTicks != null && counted(step.batteryTicks, "tick")];
  return [`${percent}%`, ...left.filter(Boolean)].join(", ");
}

function height({ site, terrain }, up, point) {
  const aboveSea = terrain ? `, ${Math.round(up + terrain.elevationM)} m above the sea` : "";
  return `${Math.round(up - site.heightAt(...point))} m above the ground${aboveSea}`;
}

function belief(view) {
  const { belief: held, areasBelieved: areas } = view;
  if (!held) return section("Belief", null, element("p.muted", "This agent reports none. Give it a belief() method."));
  const { route, slot } = held;
  const [texts, more] = cut(view, "belief", [...held.texts].sort(), ROWS, ([key, text]) => [titled(key), text]);
  const drawn = [
    ["Open areas", areas && areaVerdict(areas)],
    ["Route", route?.length > 0 && `${counted(route.length / 2, "point")}, next ${cell(...route)}`],
    ["Slot", slot && cell(...slot)],
  ];
  return section("Belief", null, facts([...drawn, ...texts]), more);
}

function areaVerdict({ believed, open, stale, overlooked }) {
  if (!stale.length && !overlooked.length) return `${believed}, which is right`;
  return [
    `thinks ${believed}, in truth ${open}`,
    stale.length > 0 && element("p.wrong", `○ ${stale.length} not open any more`),
    overlooked.length > 0 && element("p.wrong", `□ ${overlooked.length} open but overlooked`),
  ];
}

const peerButton = (run, peer) => Object.assign(linkButton(run.names[peer], { peer }), { title: "Show this link" });

function peers(view) {
  const { run, belief: held, peersBelieved } = view;
  if (!held?.peers) return null;
  const row = (tag, cells) => element("tr", cells.map((content) => element(tag, content)));
  const [lines, more] = cut(view, "peers", peersBelieved, 6, ({ node, x, y, age, offM, isDead }) => {
    const who = [peerButton(run, node), isDead && element("span.warn", " dead")];
    return row("td", [who, cell(x, y), counted(age, "tick"), metres(offM)]);
  });
  const table = lines.length > 0 && element("table", row("th", ["Node", "Thinks at", "News age", "Off by"]), lines);
  return section("Peers", `knows of ${peersBelieved.length}`, table, more);
}

function inbox(view) {
  const { run, selected, detail } = view;
  const [heard, missed] = [detail.heardBy(selected), detail.missedBy(selected)];
  const unsent = detail.missedBy(-1).filter(({ sender }) => sender === selected);
  const line = (left, right) => element("p", element("b", left), right);
  const [frames, moreFrames] = cut(view, "heard", heard, ROWS, ({ sender, sent, bytes, words, signal }) => {
    const about = element("span.muted", `${signal == null ? "" : `${dbm(signal)}, `}${bytes} B, sent in tick ${sent}`);
    return element("li", line(peerButton(run, sender), about), element("code", words));
  });
  const [drops, moreDrops] = cut(view, "missed", [...unsent, ...missed], ROWS, ({ sender, reason }) => {
    const why = element("span.warn", `× dropped: ${run.reasons[reason]}`);
    return element("li", line(sender === selected ? "its own frame" : peerButton(run, sender), why));
  });
  const lists = [element("div", element("ul.frames", frames), moreFrames), element("div", element("ul.frames", drops), moreDrops)];
  const remark = run.decoding && heard.length > 0 && element("p.muted", run.decoding);
  return section("Inbox", `${heard.length} heard, ${missed.length} missed`, lists, remark);
}
