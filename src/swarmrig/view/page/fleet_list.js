// The list of nodes, with what ails each or what it is doing, and its battery.

import { byId, changeDetector, dot, element, setText } from "./dom.js";
import { AWAKE, DEAD, concerns } from "./run.js";
import { colourOf } from "./theme.js";
import { clamp } from "./words.js";

const LOW_PERCENT = 20;

export class FleetList {
  constructor(run, onSelect) {
    Object.assign(this, { hasNewColours: changeDetector(), hasNewSelection: changeDetector(), hasNewTick: changeDetector() });
    this.rows = run.names.map((name, node) => {
      const battery = Object.assign(element("span.battery"), { hidden: true });
      const row = Object.assign(element("div", dot(), name, element("small"), battery), { id: `node-${node}`, role: "option" });
      row.onclick = ({ shiftKey }) => {
        if (shiftKey && this.selected !== null) onSelect(this.selected, node);
        else onSelect(node === this.selected ? null : node);
      };
      return row;
    });
    byId("fleet").append(...this.rows);
  }

  render(view) {
    const { run, tick, scene, selected, colours } = view;
    if (this.hasNewColours(colours)) this.rows.forEach((row, node) => (row.firstChild.style.color = colourOf(view, node)));
    if (this.hasNewSelection(selected)) this.select(selected);
    if (!this.hasNewTick(tick)) return;
    setText(byId("flying"), `${scene.figures.live} of ${run.ground} live`);
    this.rows.forEach(({ children: [, note, battery] }, node) => {
      const trouble = ailment(view, node);
      setText(note, trouble || (scene.doing[node] ?? ""));
      note.classList.toggle("warn", Boolean(trouble));
      showCharge(battery, scene.charges?.[node] ?? -1);
    });
  }

  /** Only the list scrolls. scrollIntoView would move the whole page, and in a narrow window the map out of sight. */
  select(selected) {
    const [list, row] = [byId("fleet"), this.rows[selected]];
    this.selected = selected;
    this.rows.forEach((each) => (each.ariaSelected = each === row));
    list.setAttribute("aria-activedescendant", row?.id ?? "");
    if (row) list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
  }
}

function showCharge(battery, percent) {
  const title = percent < 0 ? "" : `Battery ${percent}%`;
  if (battery.title === title) return;
  Object.assign(battery, { title, hidden: percent < 0 }).style.setProperty("--charge", `${percent}%`);
  battery.classList.toggle("warn", percent <= LOW_PERCENT);
}

export function ailment({ run, scene, faults }, node) {
  if (scene.statuses[node] !== AWAKE) return scene.statuses[node] === DEAD ? "dead" : "frozen";
  return faults.findLast((fault) => concerns(fault, run.names[node]))?.kind ?? "";
}
