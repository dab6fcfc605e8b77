// A slider for a sensitivity.

import { make } from "./dom.js";
import { attempting } from "./notices.js";

/** Build one in `parent`. `onChange` gets each value that the user settles on. Returns what sets its value. */
export function sensitivitySlider(parent, label, onChange) {
  const id = `${parent.id}-slider`;
  const number = make("span", { "aria-hidden": true });
  const input = make("input", { id, type: "range", min: 0.05, max: 0.95, step: 0.05, autocomplete: "off" });
  const show = (value) => (number.textContent = Number(value).toFixed(2));
  let isMoving = false;
  input.oninput = () => ((isMoving = true), show(input.value));
  input.onchange = attempting(() => onChange(Number(input.value)).finally(() => (isMoving = false)));
  parent.classList.add("field");
  parent.append(
    make("div", { class: "row spread" }, make("label", { for: id }, label), number),
    input,
    make("div", { class: "row spread quiet small", "aria-hidden": true }, make("span", {}, "Fewer false alarms"), make("span", {}, "Fewer misses")));
  return (value) => isMoving || show((input.value = value));
}
