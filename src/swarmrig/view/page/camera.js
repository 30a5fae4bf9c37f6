// Which part of the world the map shows, and the pointer gestures that move it.

const PADDING = 8;
const MAX_CELL_PIXELS = 120;
const DRAG_PIXELS = 4;

export class Camera {
  constructor(canvas, run, { onChange, aim, onHover }) {
    Object.assign(this, { run, onChange, width: 1, height: 1, zoom: 1 });
    this.fit();
    new ResizeObserver(([{ contentRect }]) => {
      Object.assign(this, { width: contentRect.width, height: contentRect.height });
      onChange();
    }).observe(canvas);
    this.listen(canvas, aim, onHover);
  }

  /** Pixels to a cell. */
  get scale() {
    const [across, up] = this.run.size.map((cells) => cells + 2 * this.run.margin);
    return this.zoom * Math.max(Math.min((this.width - 2 * PADDING) / across, (this.height - 2 * PADDING) / up), 0.01);
  }

  /** Functions from a cell's x and y to the canvas, for one drawing. */
  projection() {
    const { scale, width, height, x: middleX, y: middleY } = this;
    const toX = (x) => width / 2 + (x - middleX) * scale;
    const toY = (y) => height / 2 - (y - middleY) * scale;
    return { scale, width, height, toX, toY };
  }

  toWorld(left, top) {
    return [this.x + (left - this.width / 2) / this.scale, this.y - (top - this.height / 2) / this.scale];
  }

  fit() {
    [this.x, this.y] = this.run.size.map((cells) => (cells - 1) / 2);
    this.zoom = 1;
    this.onChange();
  }

  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
    this.onChange();
  }

  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const [x, y] = this.toWorld(left, top);
    this.zoom = Math.max(this.zoom * Math.min(factor, Math.max(MAX_CELL_PIXELS / this.scale, 1)), 0.5);
    const { toX, toY } = this.projection();
    this.pan(left - toX(x), top - toY(y));
  }

  /** Bring a cell to the middle, if it is out of sight. */
  reveal([x, y]) {
    const { toX, toY, width, height } = this.projection();
    if (toX(x) < 0 || toX(x) > width || toY(y) < 0 || toY(y) > height) Object.assign(this, { x, y });
  }

  /** `aim` is asked at the press what a click would do, as a vehicle may have moved on by the release. */
  listen(canvas, aim, onHover) {
    let grip = null;
    canvas.addEventListener("pointerdown", ({ pointerId, offsetX: left, offsetY: top, shiftKey }) => {
      canvas.setPointerCapture(pointerId);
      grip = { left, top, click: aim([left, top], shiftKey) };
    });
    canvas.addEventListener("pointermove", ({ offsetX: left, offsetY: top }) => {
      onHover([left, top]);
      if (!grip || (grip.click && Math.hypot(left - grip.left, top - grip.top) < DRAG_PIXELS)) return;
      this.pan(left - grip.left, top - grip.top);
      grip = { left, top };
    });
    canvas.addEventListener("pointerup", () => grip?.click?.());
    canvas.addEventListener("lostpointercapture", () => (grip = null));
    canvas.addEventListener("pointerleave", () => onHover(null));
    const onWheel = (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }
}
