// Building the page's elements. Strings only ever become text nodes, so nothing from a run can act as markup.

export const byId = (id) => document.getElementById(id);

/** `element("p.muted", "text", child)`. Children that are null, undefined or false are left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  made.append(...present(children));
  return made;
}

export const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const heading = (title, aside) => element("h2", title, aside != null && element("span", aside));

/** A list of terms and values, without the rows that have no value. */
export function facts(rows) {
  const given = rows.filter(([, value]) => value != null && value !== false);
  return element("dl.facts", given.map(([term, value]) => [element("dt", term), element("dd", value)]));
}

export function dot(colour) {
  const made = element("span.dot");
  made.style.color = colour;
  return made;
}

/** The canvas's context, in CSS pixels and sharp on any screen. */
export function contextOf(canvas, width, height) {
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** Returns a function that says whether its arguments differ from those of its last call. */
export function changeDetector() {
  let last = [];
  return (...now) => {
    const changed = now.some((value, place) => value !== last[place]);
    last = now;
    return changed;
  };
}
