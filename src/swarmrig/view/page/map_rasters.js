// A mission's rasters, on a canvas of their own. They may come as hundreds of tiles, and are copied pixel by pixel, as
// that is quicker than so many pictures and leaves no seams.

import { byId, changeDetector } from "./dom.js";
import { bytesOf } from "./source.js";

export const RASTER_ALPHA = 0.7;
const hasChanged = changeDetector();

export function drawRasters(map) {
  const { colours, scale, toX, toY } = map;
  const [canvas, tiles] = [byId("rasters"), map.shapes.filter((shape) => shape.levels)];
  const [width, height] = [map.width, map.height].map((length) => Math.max(Math.round(length), 1));
  if (!hasChanged(colours, scale, width, height, toX(0), toY(0), tiles.length, ...tiles)) return;
  canvas.hidden = !tiles.length;
  if (canvas.hidden) return;
  const image = new ImageData(width, height);
  for (const tile of tiles) copy(tile, image, map);
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

/** Where tiles overlap, the stronger shows. */
function copy(tile, { data, width, height }, { colours, toX, toY }) {
  const { points: [[west, south], [east, north]], columns, tone } = tile;
  const levels = (tile.bytes ??= bytesOf(tile.levels));
  const [red, green, blue] = colours[`tone-${tone}`].match(/\w\w/g).map((digits) => parseInt(digits, 16));
  const across = samples(toX(west), toX(east), columns, width);
  for (const [top, row] of samples(toY(south), toY(north), levels.length / columns, height)) {
    for (let each = 0; each < across.length; each++) {
      const place = 4 * (top * width + across[each][0]);
      const alpha = levels[row * columns + across[each][1]] * RASTER_ALPHA;
      if (alpha <= data[place + 3]) continue;
      data[place] = red;
      data[place + 1] = green;
      data[place + 2] = blue;
      data[place + 3] = alpha;
    }
  }
}

/** Along one axis, each pixel in sight between two edges, and which of `count` levels it shows. */
function samples(from, to, count, pixels) {
  const found = [];
  const end = Math.min(Math.round(Math.max(from, to)), pixels);
  for (let pixel = Math.max(Math.round(Math.min(from, to)), 0); pixel < end; pixel++) {
    found.push([pixel, Math.min(Math.floor(((pixel + 0.5 - from) / (to - from)) * count), count - 1)]);
  }
  return found;
}
