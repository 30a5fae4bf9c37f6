// The timeline: faults and events, three charts, and the slider that lies unseen over them.

import { byId, changeDetector, contextOf, element, setText } from "./dom.js";
import { Pen, SHAPES } from "./pen.js";
import { number, roundUp, share } from "./words.js";

const [FAULTS_ROW, ROW, HEIGHT] = [44, 30, 152];
const floorOf = (row) => FAULTS_ROW + row * ROW;
const MAX_LANES = 6;
const MAX_LINES = 8;
const VISIT_TONES = { visited: "tone-open", repeat_visit: "tone-alert" };

export class Timeline {
  constructor(run, player, onChange) {
    Object.assign(this, { run, width: 1, hasChanged: changeDetector() });
    const terms = [{ name: "Faults", about: "Bars are faults, and diamonds are events" }, ...run.measures];
    this.readings = terms.map(({ name, about }) => {
      byId("readings").append(Object.assign(element("dt", name), { title: about }));
      return byId("readings").appendChild(element("dd"));
    });
    this.slider = byId("scrub");
    this.slider.oninput = () => player.seek(this.slider.valueAsNumber);
    this.slider.onpointermove = (event) => (this.slider.title = this.wordsAt(event.offsetX));
    new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      onChange();
    }).observe(byId("charts"));
  }

  /** A live run's axis grows in steps, so that the charts hold still. */
  get span() {
    return this.run.isLive ? roundUp(Math.max(this.run.last + 1, 50)) : Math.max(this.run.last, 1);
  }

  render({ run, time, tick, scene, colours, faults }) {
    if (this.hasChanged(run.last, this.span, this.width, colours)) this.draw(colours);
    Object.assign(this.slider, { max: this.span, value: tick });
    byId("cursor").style.translate = `${(time / this.span) * this.width}px`;
    const values = run.measures.map(({ part, whole }) => {
      const isCount = [scene, run.scenes.at(-1)].every(({ figures }) => Number.isInteger(figures[part] ?? 0));
      return share(scene.figures[part], scene.figures[whole], isCount);
    });
    [faults.length ? `${faults.length} in force` : "none", ...values].forEach((words, row) => {
      setText(this.readings[row], words);
    });
  }

  wordsAt(left) {
    const [tick, slack] = [left, 4].map((pixels) => (pixels / this.width) * this.span);
    const near = this.run.events.filter((event) => Math.abs(event.tick - tick) <= Math.max(slack, 0.5));
    const lines = near.sort((a, b) => (b.fault !== null) - (a.fault !== null)).map((event) => `${event.tick}: ${event.words}`);
    return [...lines.slice(0, MAX_LINES), ...(lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more`] : [])].join("\n");
  }

  draw(colours) {
    const pen = new Pen(contextOf(byId("charts"), this.width, HEIGHT), colours);
    const pixelsPerTick = this.width / this.span;
    const chart = { pen, colours, run: this.run, width: this.width, toX: (tick) => tick * pixelsPerTick };
    drawAxis(chart, this.span);
    drawFaults(chart);
    drawEvents(chart);
    this.run.measures.forEach(({ part, whole, second_part: second }, row) => {
      drawShare(chart, [part, whole], floorOf(row + 1), false);
      if (this.run.scenes.at(-1).figures[second]) drawShare(chart, [second, whole], floorOf(row + 1), true);
    });
  }
}

function drawAxis({ pen, colours, width, toX }, span) {
  const step = roundUp(Math.max(70 / toX(1), 1));
  for (let tick = 0; tick <= span; tick += step) {
    const x = Math.round(toX(tick)) + 0.5;
    pen.line(x, 0, x, floorOf(3) + 4);
    pen.stroke(colours.grid);
    const align = tick ? (x > width - 20 ? "right" : "center") : "left";
    pen.text(number(tick), x, floorOf(3) + 11, colours.muted, { align, halo: false });
  }
  for (let row = 0; row <= 3; row++) pen.line(0, floorOf(row) - 0.5, width, floorOf(row) - 0.5);
  pen.stroke(colours.line);
}

/** Each fault takes the first lane that is free when it begins. */
function drawFaults({ pen, colours, run, toX }) {
  const freeFrom = [];
  const bars = [...run.faults.values()].filter((fault) => fault.until > fault.tick).map((fault) => {
    const free = freeFrom.findIndex((tick) => tick <= fault.tick);
    const lane = free < 0 ? Math.min(freeFrom.length, MAX_LANES - 1) : free;
    freeFrom[lane] = Math.max(freeFrom[lane] ?? 0, fault.until);
    const left = toX(fault.tick);
    return { fault, lane, left, length: Math.max(toX(Math.min(fault.until, run.last)) - left - 1, 3) };
  });
  const height = Math.min((FAULTS_ROW - 1) / freeFrom.length, 17);
  for (const { fault, lane, left, length } of bars) {
    pen.context.roundRect(left, lane * height, length, height - 1, 2);
    pen.fill(colours.dropped, { alpha: height > 9 ? 0.18 : 0.4 });
    pen.context.rect(left, lane * height, 2, height - 1);
    pen.fill(colours.dropped);
    const words = [fault.words, fault.kind].find((each) => pen.context.measureText(each).width < length - 8);
    if (words && height > 9) {
      pen.context.font = `${Math.min(height - 1, 11)}px ${colours.font}`;
      pen.text(words, left + 6, (lane + 0.5) * height, colours.ink, { halo: false });
    }
  }
}

/** Visits and repeat visits stand on the progress chart's floor, and other events in the faults' row. */
function drawEvents({ pen, colours, run, toX }) {
  const isMarked = ({ kind, fault, tick }) => !(kind in VISIT_TONES) && (fault === null || run.faults.get(fault).until === tick);
  const columns = (events) => new Set(events.map((event) => Math.round(toX(event.tick))));
  for (const [kind, tone] of Object.entries(VISIT_TONES)) {
    for (const x of columns(run.events.filter((event) => event.kind === kind))) pen.context.rect(x - 1, floorOf(1) - 5, 2, 4);
    pen.fill(colours[tone]);
  }
  for (const x of columns(run.events.filter((event) => event.kind !== "fault_over" && isMarked(event)))) {
    pen.outline(SHAPES.diamond, x, FAULTS_ROW - 2, 3.5);
    pen.fill(colours.ink);
  }
}

/** Where ticks are denser than the pixels, each point pools several. */
function drawShare({ pen, colours, run, toX }, keys, floor, isSecond) {
  const pooled = Math.ceil(2 / toX(1));
  const points = [];
  for (let first = 0; first <= run.last; first += pooled) {
    const scenes = run.scenes.slice(first, first + pooled);
    const [part, whole] = keys.map((key) => scenes.reduce((sum, scene) => sum + (scene.figures[key] ?? 0), 0));
    if (whole) points.push([toX(first + scenes.length - 1), floor - 1.5 - (part / whole) * (ROW - 9)]);
  }
  if (!points.length) return;
  pen.outline(points, 0, 0, 1);
  pen.stroke(colours.accent, isSecond ? { dash: [3, 3] } : { width: 1.5 });
  if (isSecond) return;
  pen.outline([[points[0][0], floor - 1], ...points, [points.at(-1)[0], floor - 1]], 0, 0, 1);
  pen.fill(colours.accent, { alpha: 0.12 });
}
