// The parts of the page joined up. Whatever changes asks for one more frame, in which every part renders one view.

import { Details } from "./details.js";
import { byId } from "./dom.js";
import { FleetList } from "./fleet_list.js";
import { Intervene } from "./intervene.js";
import { listenForKeys } from "./keys.js";
import { MapView } from "./map.js";
import { showLegend } from "./map_shapes.js";
import { recall, remember } from "./memory.js";
import { Panel } from "./panel.js";
import { Player } from "./player.js";
import { Refusal, sendCommand } from "./source.js";
import { showNotice, showStatus } from "./status.js";
import { showTelemetry } from "./telemetry.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";
import { compareAreas, comparePeers, falseFix } from "./truth.js";

export class App {
  selected = null;
  /** The other end of the selected link. */
  peer = null;
  isDue = false;
  lastFrameMs = null;

  constructor(run, theme) {
    const { refresh, select, selectNext } = this;
    const complain = (error) => showNotice(error instanceof Refusal ? error.message : "the server does not answer", true);
    const command = (order) => sendCommand(order).catch(complain);
    const player = new Player(run, command, refresh);
    const intervene = new Intervene(command);
    const map = new MapView(run, { onChange: refresh, onSelect: select, onCell: (cell) => intervene.offerCell(cell) });
    Object.assign(this, { run, theme, player, camera: map.camera, details: new Details(run, refresh, this.disconnect) });
    this.parts = [map, intervene, new Timeline(run, player, refresh), new Transport(run, player), new FleetList(run, select)];
    this.parts.push(new Panel({ onChange: refresh, onSelect: select, onSeek: (tick) => player.seek(tick) }));
    theme.onChange = refresh;
    listenForKeys({ run, player, camera: map.camera, theme, select, selectNext });
    const key = `${location.href} ${run.title} ${run.subtitle}`;
    this.earlier = recall("sessionStorage", key);
    addEventListener("pagehide", () => remember("sessionStorage", key, this.earlier ?? this.place()));
    refresh();
  }

  refresh = () => {
    if (!this.isDue) requestAnimationFrame((nowMs) => this.frame(nowMs));
    this.isDue = true;
  };

  disconnect = () => {
    this.run.isLost = true;
    this.onLost?.();
    this.refresh();
  };

  select = (node, peer = null) => {
    Object.assign(this, { selected: node, peer: peer === node ? null : peer });
    if (node !== null && this.run.last >= 0) this.camera.reveal(this.run.pointOf(node, this.player.tick));
    this.refresh();
  };

  selectNext = (direction) => {
    const count = this.run.names.length;
    this.select(((this.selected ?? (direction > 0 ? -1 : 0)) + direction + count) % count);
  };

  /** What a reload comes back to. */
  place() {
    const { selected, peer, player } = this;
    return { selected, peer, tick: player.isFollowing && this.run.isLive ? null : player.tick };
  }

  comeBack() {
    const { run, earlier: { selected, peer, tick } } = this;
    if (tick > run.last && !run.state.summary) return;
    this.earlier = null;
    if (tick !== null) this.player.seek(tick);
    this.select(selected, peer);
  }

  frame(nowMs) {
    this.isDue = false;
    showStatus(this.run);
    showTelemetry(this.run);
    if (this.run.isLive || this.run.last >= 0) Transport.enable();
    if (this.run.last < 0) return;
    if (this.earlier) this.comeBack();
    const isMoving = this.player.advance((nowMs - (this.lastFrameMs ?? nowMs)) / 1000);
    this.lastFrameMs = isMoving ? nowMs : null;
    const view = this.view();
    document.body.classList.toggle("has-belief", Boolean(view.belief));
    document.body.classList.toggle("has-areas", Boolean(view.areasBelieved));
    byId("no-fly-key").hidden = !this.run.noFly.length && !this.run.newNoFly.length;
    showLegend(view);
    for (const part of this.parts) part.render(view);
    if (isMoving) this.refresh();
  }

  view() {
    const { run, selected, peer, player: { tick, time } } = this;
    const detail = this.details.at(tick);
    const belief = detail?.beliefOf(selected);
    return {
      ...{ run, selected, peer, tick, time, detail, belief },
      colours: this.theme.colours,
      scene: run.scenes[tick],
      shapes: run.shapesAt(time),
      faults: run.faultsAt(tick),
      areasBelieved: compareAreas(run, tick, belief),
      peersBelieved: comparePeers(run, tick, belief),
      fix: falseFix(run, tick, selected, detail),
    };
  }
}
