// Shapes and strokes on a canvas, in pixels. Shapes add to the current path, which `stroke` or `fill` then uses up.

export class Pen {
  constructor(context, colours) {
    Object.assign(this, { context, colours });
    context.lineJoin = "round";
    context.textBaseline = "middle";
    context.font = `11px ${colours.font}`;
    context.beginPath();
  }

  line(x, y, endX, endY) {
    this.context.moveTo(x, y);
    this.context.lineTo(endX, endY);
  }

  circle(x, y, radius) {
    this.context.moveTo(x + radius, y);
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
  }

  square(x, y, half) {
    this.context.rect(x - half, y - half, 2 * half, 2 * half);
  }

  cross(x, y, half) {
    this.line(x - half, y - half, x + half, y + half);
    this.line(x - half, y + half, x + half, y - half);
  }

  /** Through points given for a size of 1, turned clockwise by `angle`. */
  outline(points, x, y, size, angle = 0) {
    const [cos, sin] = [Math.cos(angle) * size, Math.sin(angle) * size];
    points.forEach(([right, down], place) => {
      this.context[place ? "lineTo" : "moveTo"](x + right * cos - down * sin, y + right * sin + down * cos);
    });
  }

  /** A picture whose rows run from the south, in a box of left, top, width and height. */
  picture(image, [left, top, width, height], { alpha = 1, smooth = false, blend = "source-over" } = {}) {
    this.context.save();
    Object.assign(this.context, { globalAlpha: alpha, imageSmoothingEnabled: smooth, globalCompositeOperation: blend });
    this.context.transform(1, 0, 0, -1, left, top + height);
    this.context.drawImage(image, 0, 0, width, height);
    this.context.restore();
  }

  stroke(colour, { width = 1, alpha = 1, dash = [], cap = "butt" } = {}) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha, lineCap: cap });
    this.context.setLineDash(dash);
    this.context.stroke();
    this.context.beginPath();
  }

  fill(colour, { alpha = 1, keep = false } = {}) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    this.context.fill();
    if (!keep) this.context.beginPath();
  }

  text(words, x, y, colour, { align = "left", halo = true } = {}) {
    const { context } = this;
    Object.assign(context, { textAlign: align, fillStyle: colour, globalAlpha: 1 });
    if (halo) {
      Object.assign(context, { strokeStyle: this.colours.field, lineWidth: 3 });
      context.setLineDash([]);
      context.strokeText(words, x, y);
    }
    context.fillText(words, x, y);
  }
}

export const SHAPES = {
  "fixed-wing": [[0, -1.1], [0.85, 0.9], [0, 0.45], [-0.85, 0.9], [0, -1.1]],
  rotor: [[0, -1.05], [0.72, 0.35], [0, 0.85], [-0.72, 0.35], [0, -1.05]],
  aeroplane: [[0, -1], [0.2, -0.45], [1.15, -0.1], [1.15, 0.2], [0.18, 0.15], [0.14, 0.7], [0.5, 1.05], [-0.5, 1.05], [-0.14, 0.7], [-0.18, 0.15], [-1.15, 0.2], [-1.15, -0.1], [-0.2, -0.45], [0, -1]],
  arrow: [[0, 1], [0, -1], [-0.45, -0.35], [0, -1], [0.45, -0.35]],
  house: [[0, -1], [0.95, -0.15], [0.7, -0.15], [0.7, 0.8], [-0.7, 0.8], [-0.7, -0.15], [-0.95, -0.15], [0, -1]],
  diamond: [[0, -1], [1, 0], [0, 1], [-1, 0], [0, -1]],
  flag: [[0, 0], [0, -1.6], [1, -1.2], [0, -0.8]],
  tick: [[-0.8, 0.1], [-0.2, 0.7], [0.8, -0.6]],
};
