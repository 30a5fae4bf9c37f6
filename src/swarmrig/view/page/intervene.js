// A live run's controls. Each becomes a fault of the next tick.

import { byId, changeDetector, setText } from "./dom.js";

export class Intervene {
  constructor(command) {
    this.hasNewReach = changeDetector();
    const addFault = (fault) => command({ do: "fault", fault });
    for (const kind of ["kill", "restart"]) byId(kind).onclick = () => addFault({ kind, node: this.node });
    onSubmit("area-form", ({ x, y }) => addFault({ kind: "new_area", cell: [x.valueAsNumber, y.valueAsNumber] }));
    onSubmit("radio-form", ({ loss, range }) => {
      // The range on show may be a model's, so it becomes a hard limit only if the user changed it.
      const limit = range.value === range.defaultValue ? {} : { range_m: range.value ? range.valueAsNumber : null };
      addFault({ kind: "degrade", loss: loss.valueAsNumber / 100, ...limit });
    });
  }

  offerCell([x, y]) {
    const fields = byId("area-form").elements;
    [fields.x.value, fields.y.value] = [x, y];
  }

  render({ run, selected }) {
    byId("intervene").hidden = !run.isLive;
    byId("area-form").hidden = !run.takesAreas;
    this.node = run.names[selected];
    byId("kill").disabled = byId("restart").disabled = !this.node;
    setText(byId("target"), this.node ?? "select a node first");
    const { reach } = run.scenes.at(-1);
    if (this.hasNewReach(reach.loss, reach.range_m)) {
      const { loss, range } = byId("radio-form").elements;
      [loss.defaultValue, range.defaultValue] = [+(100 * reach.loss).toFixed(4), reach.range_m ?? ""];
      byId("radio-form").reset();
    }
  }
}

function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act(event.target.elements);
  };
}
