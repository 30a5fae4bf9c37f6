// The side panel: when it is written anew, and what its buttons do.

import { byId, changeDetector, patch } from "./dom.js";
import { inspector } from "./inspector.js";
import { overview, result } from "./overview.js";

const MORE_ROWS = 50;

export class Panel {
  hasChanged = changeDetector();
  /** By a list's name, how many rows the user has asked for beyond the first few. */
  extraRows = {};
  isPressed = false;

  constructor({ onChange, onSelect, onSeek }) {
    const panel = byId("panel");
    panel.onclick = ({ target }) => {
      const { tick, peer, more, close } = target.closest("button")?.dataset ?? {};
      if (tick) onSeek(Number(tick));
      if (peer) onSelect(this.selected, Number(peer));
      if (close) onSelect(null);
      if (more) this.extraRows = { ...this.extraRows, [more]: (this.extraRows[more] ?? 0) + MORE_ROWS };
      onChange();
    };
    // Between a press and its release nothing may move, or the click would land on another row or on none.
    panel.onpointerdown = ({ target }) => (this.isPressed = Boolean(target.closest("button")));
    const release = () => {
      this.isPressed = false;
      onChange();
    };
    for (const ending of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(ending, release);
  }

  render(view) {
    const { run, tick, selected, peer, detail, colours } = view;
    const { extraRows } = this;
    // While a node's details are on their way, its last ones stay, dimmed. That is calmer than an empty panel.
    const isWaiting = selected !== null && !detail && !run.isLost;
    byId("panel").ariaBusy = isWaiting;
    if (isWaiting || this.isPressed) return;
    if (!this.hasChanged(tick, selected, peer, Boolean(detail), colours, run.state.summary, run.isLost, extraRows)) return;
    this.selected = selected;
    patch(byId("panel"), [result, selected === null ? overview : inspector].map((part) => part({ ...view, extraRows })));
  }
}
