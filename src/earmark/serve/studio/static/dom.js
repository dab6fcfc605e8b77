// Building the page. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

/** An element. `on...` properties are handlers, `style` is an object, and the rest are attributes. */
export function make(tag, properties = {}, ...children) {
  const isSvg = ["svg", "path"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Replace the children, and keep the keyboard's place: the element with the same `data-key`. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

const drawn = new WeakMap();

/** `fill` with what `draw` gives, unless it is for the same `data` as last time. That would interrupt a click or an open list. */
export function redraw(parent, data, draw) {
  if (drawn.get(parent) === (data = JSON.stringify(data))) return;
  drawn.set(parent, data);
  fill(parent, draw());
}

/** Only a change of text is written, as a screen reader speaks every write. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** A user's word within a sentence, kept from reordering the text around it. */
export const quoted = (word) => `“\u2068${word}\u2069”`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
