// Figures as the page writes them.

const HEADINGS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

export const compass = (bearing) => HEADINGS[Math.round(bearing / 45) % 8];
export const dbm = (power) => `${power.toFixed(1).replace("-", "−")} dBm`;
export const number = new Intl.NumberFormat("en").format;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const exactPercent = (fraction) => +(100 * fraction).toPrecision(10);
/** Only all is 100%, and only none is 0%. */
const percent = (fraction) => `${fraction > 0 && fraction < 1 ? clamp(Math.round(100 * fraction), 1, 99) : Math.round(100 * fraction)}%`;
export const clamp = (value, least, most) => Math.max(Math.min(value, most), least);
export const titled = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const share = (part = 0, whole = 0, isCount = true) => (!whole || (isCount && whole < 1000) ? `${part} of ${whole}` : percent(part / whole));
export const cell = (x, y) => `(${x}, ${y})`;
export const metres = (length) => (length < 1000 ? `${Math.round(length)} m` : `${+(length / 1000).toFixed(2)} km`);

export const degrees = ([north, east]) =>
  `${Math.abs(north).toFixed(5)}° ${north < 0 ? "S" : "N"}, ${Math.abs(east).toFixed(5)}° ${east < 0 ? "W" : "E"}`;

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** The least of 1, 2, 5, 10, 20 and so on that is at least this much. */
export function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => digit * power).find((value) => value >= least);
}
