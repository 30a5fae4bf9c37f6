// Figures as the page writes them.

export const HEADINGS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

export const number = new Intl.NumberFormat("en").format;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (fraction) => `${Math.round(100 * fraction)}%`;
export const share = (part, whole) => (whole < 1000 ? `${part} of ${whole}` : percent(part / whole));
export const cell = (x, y) => `(${x}, ${y})`;
export const metres = (length) => (length < 1000 ? `${Math.round(length)} m` : `${+(length / 1000).toFixed(2)} km`);

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** The least of 1, 2, 5, 10, 20 and so on that is at least this much. */
export function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => digit * power).find((value) => value >= least);
}
