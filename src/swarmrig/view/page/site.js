// The ground's height and the place on the Earth, at any point of the map.

import { bytesOf } from "./source.js";
import { clamp } from "./words.js";

export class Site {
  constructor({ terrain, degrees }) {
    this.relief = terrain && pictureOf(bytesOf(terrain.pixels), terrain.columns);
    /** Metres above the ground at the ground station. */
    this.heightAt = terrain ? interpolator(terrain.heights) : () => 0;
    this.parts = degrees?.map(interpolator);
  }

  /** Latitude and longitude, if the world has a place. */
  degreesAt(x, y) {
    const [north, east] = this.parts?.map((part) => part(x, y)) ?? [];
    return this.parts && [north, ((east + 540) % 360) - 180];
  }
}

/** From bytes of red, green, blue and alpha. */
function pictureOf(bytes, columns) {
  const pixels = new ImageData(new Uint8ClampedArray(bytes.buffer), columns);
  const picture = new OffscreenCanvas(pixels.width, pixels.height);
  picture.getContext("2d").putImageData(pixels, 0, 0);
  return picture;
}

function interpolator({ values: packed, columns, corner, steps }) {
  const values = new Float64Array(bytesOf(packed).buffer);
  const counts = [columns, values.length / columns];
  return (...point) => {
    const [[column, across], [row, along]] = point.map((part, axis) => {
      const place = clamp((part - corner[axis]) / steps[axis], 0, counts[axis] - 1);
      const whole = Math.min(Math.floor(place), counts[axis] - 2);
      return [whole, place - whole];
    });
    const inRow = (at) => values[at * columns + column] * (1 - across) + values[at * columns + column + 1] * across;
    return inRow(row) * (1 - along) + inRow(row + 1) * along;
  };
}
