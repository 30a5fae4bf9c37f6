// The keyboard. index.html lists these keys for the user.

import { byId } from "./dom.js";

const PAN_PIXELS = 60;

export function listenForKeys({ run, player, camera, theme, select, selectNext }) {
  const actions = {
    " ": () => player.toggle(),
    ArrowLeft: () => player.step(-1),
    ArrowRight: () => player.step(1),
    ArrowUp: () => selectNext(-1),
    ArrowDown: () => selectNext(1),
    Home: () => player.seek(0),
    End: () => player.seek(run.last),
    Escape: () => select(null),
    "[": () => player.seekEvent(-1),
    "]": () => player.seekEvent(1),
    "+": () => camera.zoomBy(1.5),
    "=": () => camera.zoomBy(1.5),
    "-": () => camera.zoomBy(1 / 1.5),
    0: () => camera.fit(),
    t: () => theme.toggle(),
    "?": () => byId("keys").showModal(),
  };
  const shifted = {
    ArrowLeft: () => camera.pan(PAN_PIXELS, 0),
    ArrowRight: () => camera.pan(-PAN_PIXELS, 0),
    ArrowUp: () => camera.pan(0, PAN_PIXELS),
    ArrowDown: () => camera.pan(0, -PAN_PIXELS),
    T: actions.t,
  };
  byId("help").onclick = actions["?"];
  byId("theme").onclick = actions.t;
  // A control takes Space only if the keyboard led to it. After a click, Space must not do the same again.
  let isTabbing = false;
  addEventListener("pointerdown", () => (isTabbing = false));
  addEventListener("keydown", (event) => {
    isTabbing ||= event.key === "Tab";
    const action = (event.shiftKey && shifted[event.key]) || actions[event.key];
    if (!action || belongsToBrowser(event) || belongsToTarget(event, isTabbing)) return;
    if (event.key === " " && event.target.matches("button, select")) event.target.blur();
    event.preventDefault();
    action();
  });
}

/** Many keyboards type a bracket with AltGr or Option, which reach the page as Alt, with or without Ctrl. */
function belongsToBrowser({ key, ctrlKey, altKey, metaKey }) {
  return metaKey || ((ctrlKey || altKey) && !(altKey && /^[^\w\s]$/.test(key)));
}

function belongsToTarget({ target, key }, isTabbing) {
  if (byId("keys").open) return true;
  if (key === " ") return isTabbing && target.matches("button, input[type=checkbox]");
  if (target.matches("input[type=text]")) return true;
  return target.matches("select, #panel") && (key === "ArrowUp" || key === "ArrowDown");
}
