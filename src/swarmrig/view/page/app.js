// The parts of the page joined up. Whatever changes asks for one more frame, in which every part renders one view.

import { Details } from "./details.js";
import { byId, changeDetector, present } from "./dom.js";
import { FleetList } from "./fleet_list.js";
import { inspector } from "./inspector.js";
import { Intervene } from "./intervene.js";
import { listenForKeys } from "./keys.js";
import { MapView } from "./map.js";
import { showLegend } from "./map_shapes.js";
import { overview } from "./overview.js";
import { Player } from "./player.js";
import { sendCommand } from "./source.js";
import { showNotice, showStatus } from "./status.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";
import { compareAreas, comparePeers, falseFix } from "./truth.js";

export class App {
  selected = null;
  isDue = false;
  lastFrameMs = null;
  hasNewPanel = changeDetector();

  constructor(run, theme) {
    const { refresh, select, selectNext } = this;
    const command = (order) => sendCommand(order).catch((error) => showNotice(error.message));
    const player = new Player(run, command, refresh);
    const intervene = new Intervene(command);
    const map = new MapView(run, { onChange: refresh, onSelect: select, onCell: (cell) => intervene.offerCell(cell) });
    Object.assign(this, { run, theme, player, camera: map.camera, details: new Details(run, refresh, this.disconnect) });
    this.parts = [map, intervene, new Timeline(run, player, refresh), new Transport(run, player), new FleetList(run, select)];
    theme.onChange = refresh;
    listenForKeys({ run, player, camera: map.camera, theme, select, selectNext });
  }

  refresh = () => {
    if (!this.isDue) requestAnimationFrame((nowMs) => this.frame(nowMs));
    this.isDue = true;
  };

  disconnect = () => {
    this.run.isLost = true;
    this.refresh();
  };

  select = (node) => {
    this.selected = node;
    if (node !== null && this.run.last >= 0) this.camera.reveal(this.run.cellOf(node, this.player.tick));
    this.refresh();
  };

  selectNext = (direction) => {
    const count = this.run.names.length;
    this.select(((this.selected ?? (direction > 0 ? -1 : 0)) + direction + count) % count);
  };

  frame(nowMs) {
    this.isDue = false;
    showStatus(this.run);
    if (this.run.last < 0) return;
    const isMoving = this.player.advance((nowMs - (this.lastFrameMs ?? nowMs)) / 1000);
    this.lastFrameMs = isMoving ? nowMs : null;
    const view = this.view();
    document.body.classList.toggle("has-belief", Boolean(view.belief));
    document.body.classList.toggle("has-areas", Boolean(view.areasBelieved));
    showLegend(view);
    for (const part of this.parts) part.render(view);
    this.renderPanel(view);
    if (isMoving) this.refresh();
  }

  view() {
    const { run, selected, player: { tick, time } } = this;
    const detail = this.details.at(tick);
    const belief = detail?.beliefOf(selected);
    return {
      ...{ run, selected, tick, time, detail, belief },
      colours: this.theme.colours,
      scene: run.scenes[tick],
      shapes: run.shapesAt(time),
      faults: run.faultsAt(tick),
      areasBelieved: compareAreas(run, tick, belief),
      peersBelieved: comparePeers(run, tick, belief),
      fix: falseFix(run, tick, selected, detail),
    };
  }

  renderPanel(view) {
    const { run, tick, selected, detail, colours } = view;
    // While a node's details are on their way, its last ones stay, dimmed. That is calmer than an empty panel.
    const isWaiting = selected !== null && !detail && !run.isLost;
    byId("panel").ariaBusy = isWaiting;
    if (isWaiting || !this.hasNewPanel(tick, selected, Boolean(detail), colours, run.state.summary, run.isLost)) return;
    const seek = (to) => this.player.seek(to);
    const content = selected === null ? overview(view, seek) : inspector(view, seek, () => this.select(null));
    byId("panel").replaceChildren(...present(content));
  }
}
