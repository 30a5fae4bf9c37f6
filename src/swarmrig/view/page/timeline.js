// The timeline: faults and events, three charts, and the slider that lies unseen over them.

import { byId, changeDetector, contextOf, element, setText } from "./dom.js";
import { measuresFor } from "./measures.js";
import { Pen, SHAPES } from "./pen.js";
import { number, roundUp } from "./words.js";

const ROW = 30;
const HEIGHT = 138;
const MAX_LANES = 6;

export class Timeline {
  constructor(run, player, onChange) {
    Object.assign(this, { run, width: 1, hasChanged: changeDetector(), hasNewMeasures: changeDetector() });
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
    if (this.hasNewMeasures(run.areas.size > 0)) this.listMeasures();
    if (this.hasChanged(run.last, this.span, this.width, colours)) this.draw(colours);
    Object.assign(this.slider, { max: this.span, value: tick });
    byId("cursor").style.translate = `${(time / this.span) * this.width}px`;
    const values = this.measures.map((measure) => measure.words(...measure.of(scene.figures)));
    [faults.length ? `${faults.length} in force` : "none", ...values].forEach((words, row) => {
      setText(this.readings[row], words);
    });
  }

  listMeasures() {
    this.measures = measuresFor(this.run);
    const terms = [{ name: "Faults", about: "Bars are faults, and marks are events" }, ...this.measures];
    this.readings = terms.map(() => element("dd"));
    const term = ({ name, about }) => Object.assign(element("dt", name), { title: about });
    byId("readings").replaceChildren(...terms.flatMap((each, row) => [term(each), this.readings[row]]));
  }

  wordsAt(left) {
    const [tick, slack] = [left, 4].map((pixels) => (pixels / this.width) * this.span);
    const near = this.run.events.filter((event) => Math.abs(event.tick - tick) <= Math.max(slack, 0.5));
    return near.slice(0, 8).map((event) => `${event.tick}: ${event.words}`).join("\n");
  }

  draw(colours) {
    const pen = new Pen(contextOf(byId("charts"), this.width, HEIGHT), colours);
    const pixelsPerTick = this.width / this.span;
    const chart = { pen, colours, run: this.run, width: this.width, toX: (tick) => tick * pixelsPerTick };
    drawAxis(chart, this.span);
    drawFaults(chart);
    drawEvents(chart);
    this.measures.forEach(({ of, second }, row) => {
      drawShare(chart, of, (row + 2) * ROW, false);
      if (second) drawShare(chart, second, (row + 2) * ROW, true);
    });
  }
}

function drawAxis({ pen, colours, width, toX }, span) {
  const step = roundUp(Math.max(70 / toX(1), 1));
  for (let tick = 0; tick <= span; tick += step) {
    const x = Math.round(toX(tick)) + 0.5;
    pen.line(x, 0, x, 4 * ROW + 4);
    pen.stroke(colours.grid);
    const align = tick ? (x > width - 20 ? "right" : "center") : "left";
    pen.text(number(tick), x, 4 * ROW + 11, colours.muted, { align, halo: false });
  }
  for (let row = 1; row <= 4; row++) pen.line(0, row * ROW - 0.5, width, row * ROW - 0.5);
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
  const height = Math.min((ROW - 2) / freeFrom.length, 16);
  for (const { fault, lane, left, length } of bars) {
    pen.context.roundRect(left, lane * height, length, height - 1, 2);
    pen.fill(colours.dropped, { alpha: height > 12 ? 0.17 : 0.4 });
    pen.context.rect(left, lane * height, 2, height - 1);
    pen.fill(colours.dropped);
    const words = [fault.words, fault.kind].find((each) => pen.context.measureText(each).width < length - 8);
    if (words && height > 9) {
      pen.context.font = `${Math.min(height, 11)}px ${colours.font}`;
      pen.text(words, left + 6, (lane + 0.5) * height, colours.ink, { halo: false });
    }
  }
}

/** Visits stand on the progress chart's floor, and other events in the faults' row. */
function drawEvents({ pen, colours, run, toX }) {
  const isMarked = ({ kind, fault, tick }) => kind !== "visited" && (fault === null || run.faults.get(fault).until === tick);
  const columns = (events) => new Set(events.map((event) => Math.round(toX(event.tick))));
  for (const x of columns(run.events.filter((event) => event.kind === "visited"))) pen.context.rect(x - 1, 2 * ROW - 5, 2, 4);
  pen.fill(colours.open);
  for (const x of columns(run.events.filter((event) => event.kind !== "fault_over" && isMarked(event)))) {
    pen.outline(SHAPES.diamond, x, ROW - 2, 3.5);
    pen.fill(colours.ink);
  }
}

/** Where ticks are denser than the pixels, each point pools several. */
function drawShare({ pen, colours, run, toX }, measure, floor, isSecond) {
  const pooled = Math.ceil(2 / toX(1));
  const points = [];
  for (let first = 0; first <= run.last; first += pooled) {
    const pairs = run.scenes.slice(first, first + pooled).map((scene) => measure(scene.figures));
    const [part, whole] = pairs.reduce((sum, pair) => [sum[0] + pair[0], sum[1] + pair[1]]);
    if (whole) points.push([toX(first + pairs.length - 1), floor - 1.5 - (part / whole) * (ROW - 7)]);
  }
  if (!points.length) return;
  pen.outline(points, 0, 0, 1);
  pen.stroke(colours.accent, isSecond ? { dash: [3, 3] } : { width: 1.5 });
  if (isSecond) return;
  pen.outline([[points[0][0], floor - 1], ...points, [points.at(-1)[0], floor - 1]], 0, 0, 1);
  pen.fill(colours.accent, { alpha: 0.12 });
}
