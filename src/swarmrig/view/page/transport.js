// The buttons that play, pause and step, the speed, and the clock.

import { byId, changeDetector, element } from "./dom.js";
import { SPEEDS } from "./player.js";
import { clock, number } from "./words.js";

export class Transport {
  constructor(run, player) {
    Object.assign(this, { player, hasNewSpeed: changeDetector(), hasNewTick: changeDetector() });
    byId("play").onclick = () => player.toggle();
    byId("back").onclick = () => player.step(-1);
    byId("forward").onclick = () => player.step(1);
    byId("to-live").onclick = () => player.seek(run.last);
    byId("speed").onchange = ({ target }) => player.setSpeed(Number(target.value) || null);
  }

  /** Until the page can act on them, the buttons look as dead as they are. */
  static enable() {
    for (const id of ["back", "play", "forward"]) byId(id).disabled = false;
  }

  render({ run, tick }) {
    const { speed, isPlaying, isFollowing } = this.player;
    byId("play").setAttribute("aria-label", isPlaying ? "Pause" : "Play");
    byId("to-live").hidden = !run.isLive || isFollowing;
    if (this.hasNewTick(tick, run.last)) {
      const rest = ` of ${number(run.last)} · ${clock(tick * run.tickS)}`;
      byId("clock").replaceChildren(element("b", `Tick ${number(tick)}`), rest);
    }
    if (this.hasNewSpeed(speed, run.isLive)) {
      const speeds = [...new Set([...SPEEDS, speed ?? 1])].sort((a, b) => a - b);
      const options = speeds.map((each) => new Option(`${each}×`, each));
      byId("speed").replaceChildren(...options, ...(run.isLive ? [new Option("max", 0)] : []));
      Object.assign(byId("speed"), { value: speed ?? 0, disabled: run.isLive && !run.state.control.paces });
    }
  }
}
