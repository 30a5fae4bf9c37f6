// A live run's controls. Each becomes a fault of the next tick.

import { byId, changeDetector, setText } from "./dom.js";
import { DEAD } from "./run.js";
import { showNotice } from "./status.js";
import { exactPercent } from "./words.js";

const [DECIMAL, WHOLE] = [/^(\d+\.?\d*|\.\d+)$/, /^-?\d+$/];

class Mistyped extends Error {}

export class Intervene {
  constructor(command) {
    this.hasNewRadio = changeDetector();
    const addFault = (fault) => command({ do: "fault", fault });
    for (const kind of ["kill", "restart"]) byId(kind).onclick = () => addFault({ kind, node: this.node });
    onSubmit("area-form", ({ x, y }) => {
      addFault({ kind: "new_area", cell: [x, y].map((field) => read(field, WHOLE, "an area's x and y are whole numbers")) });
    });
    onSubmit("radio-form", ({ loss, range }) => {
      // What is on show may be a passing fault's or a model's, so only what the user changed is set.
      const fault = { kind: "degrade" };
      if (isEdited(loss)) fault.loss = +(read(loss, DECIMAL, "the loss is a number from 0 to 100", 100) / 100).toPrecision(12);
      if (isEdited(range)) fault.range_m = range.value.trim() ? read(range, DECIMAL, "the range is in metres, such as 1500, or empty for no limit") : null;
      if (!isEdited(loss) && !isEdited(range)) throw new Mistyped("change the loss or the range first");
      for (const field of [loss, range]) field.defaultValue = field.value;
      addFault(fault);
    });
  }

  offerCell([x, y]) {
    const fields = byId("area-form").elements;
    [fields.x.value, fields.y.value] = [x, y];
  }

  /** The controls act on the run as it will be in its next tick, whichever tick is on show. */
  render({ run, selected }) {
    const [{ pending }, latest] = [run, run.scenes.at(-1)];
    byId("intervene").hidden = !run.obeys;
    byId("area-form").hidden = !run.takesAreas;
    this.node = run.names[selected];
    const asked = pending.findLast(({ kind, node }) => node === this.node && kind !== "degrade");
    byId("kill").disabled = !this.node || (asked ? asked.kind === "kill" : latest.statuses[selected] === DEAD);
    byId("restart").disabled = !this.node;
    setText(byId("target"), this.node ?? "select a node first");
    setText(byId("pending"), pending.length ? `Next tick: ${pending.map((fault) => fault.words).join("; ")}` : "");
    const { loss, range_m: range } = Object.assign({}, latest.reach, ...pending.map((fault) => fault.reach));
    if (this.hasNewRadio(loss, range, run.state.notice?.number)) {
      const fields = byId("radio-form").elements;
      offer(fields.loss, exactPercent(loss));
      offer(fields.range, range ?? "");
    }
  }
}

const isEdited = (field) => field.value !== field.defaultValue;

/** What the user is typing stays. */
function offer(field, value) {
  if (!isEdited(field)) field.value = value;
  field.defaultValue = value;
}

function read(field, pattern, rule, most = Number.MAX_SAFE_INTEGER) {
  const text = field.value.trim();
  if (!pattern.test(text) || Number(text) > most) throw new Mistyped(text ? `"${text}" will not do; ${rule}` : rule);
  return Number(text);
}

function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    try {
      act(event.target.elements);
    } catch (error) {
      if (!(error instanceof Mistyped)) throw error;
      showNotice(error.message, true);
    }
  };
}
