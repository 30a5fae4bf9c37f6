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
  addEventListener("keydown", (event) => {
    const action = (event.shiftKey && shifted[event.key]) || actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || belongsToTarget(event)) return;
    event.preventDefault();
    action();
  });
}

function belongsToTarget({ target, key }) {
  if (byId("keys").open || target.matches("select, input[type=number]")) return true;
  if (key === " ") return target.matches("button, input[type=checkbox]");
  return target.id === "panel" && (key === "ArrowUp" || key === "ArrowDown");
}
