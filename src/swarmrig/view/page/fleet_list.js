// The list of nodes, with what ails each.

import { byId, changeDetector, dot, element, setText } from "./dom.js";
import { AWAKE, DEAD } from "./run.js";
import { colourOf } from "./theme.js";

export class FleetList {
  constructor(run, onSelect) {
    Object.assign(this, { hasNewColours: changeDetector(), hasNewSelection: changeDetector(), hasNewTick: changeDetector() });
    this.rows = run.names.map((name, node) => {
      const row = Object.assign(element("div", dot(), name, element("small")), { id: `node-${node}`, role: "option" });
      row.onclick = () => onSelect(row.ariaSelected === "true" ? null : node);
      return row;
    });
    byId("fleet").append(...this.rows);
  }

  render(view) {
    const { run, tick, scene, selected, colours } = view;
    if (this.hasNewColours(colours)) this.rows.forEach((row, node) => (row.firstChild.style.color = colourOf(view, node)));
    if (this.hasNewSelection(selected)) {
      this.rows.forEach((row, node) => (row.ariaSelected = node === selected));
      this.rows[selected]?.scrollIntoView({ block: "nearest" });
      byId("fleet").setAttribute("aria-activedescendant", this.rows[selected]?.id ?? "");
    }
    if (this.hasNewTick(tick)) {
      setText(byId("flying"), `${scene.figures.live} of ${run.ground} live`);
      this.rows.forEach((row, node) => setText(row.lastChild, ailment(view, node)));
    }
  }
}

export function ailment({ run, scene, faults }, node) {
  if (scene.statuses[node] !== AWAKE) return scene.statuses[node] === DEAD ? "dead" : "frozen";
  const name = run.names[node];
  return faults.findLast((fault) => fault.node === name || fault.nodes.includes(name))?.kind ?? "";
}
