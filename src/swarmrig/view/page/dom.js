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

/** An element of a drawing. */
export function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

export function withData(target, data) {
  Object.assign(target.dataset, data);
  return target;
}

/** Make `parent` show these children. What is there stays where it can, with its focus, hover and scrolling. */
export function patch(parent, children) {
  const kindOf = (node) => `${node.nodeName} ${node.dataset?.key}`;
  const spare = new Map();
  for (const old of parent.childNodes) spare.set(kindOf(old), [...(spare.get(kindOf(old)) ?? []), old]);
  const wanted = present(children).map((fresh) => updated(spare.get(kindOf(fresh))?.shift(), fresh));
  for (const old of [...spare.values()].flat()) old.remove();
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

function updated(old, fresh) {
  if (!old || old.isEqualNode(fresh)) return old ?? fresh;
  if (old.nodeType === Node.TEXT_NODE) return Object.assign(old, { data: fresh.data });
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (name === "style") old.style.cssText = fresh.style.cssText; // the page's policy forbids the attribute
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patch(old, [...fresh.childNodes]);
  return old;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const heading = (title, aside) => element("h2", title, aside != null && element("span", aside));

/** A part of the side panel, which keeps its place as others come and go. */
export const section = (title, aside, ...children) =>
  withData(element("section", heading(title, aside), children), { key: title.split(" ")[0] });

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
