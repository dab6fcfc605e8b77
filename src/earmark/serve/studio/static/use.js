// Step 4: taking the model away, and choosing its recipe.

import { call, request } from "./api.js";
import { change, corpus, onChange } from "./corpus.js";
import { byId, counted, make, redraw, write } from "./dom.js";
import { attempting, toast } from "./notices.js";

export function snippet({ title, code }) {
  const copy = attempting(() => navigator.clipboard.writeText(code).then(() => toast("Copied.")));
  return make("div", {},
    make("div", { class: "row spread tight" }, make("h3", {}, title),
      make("button", { class: "plain", "aria-label": `Copy: ${title}`, "data-key": title, onclick: copy }, "Copy")),
    make("pre", { class: code.includes("\n") ? "program" : "" }, code));
}

async function download(path, name) {
  const file = await (await request("GET", path)).blob().catch(() => {
    throw new Error("The download broke off. Try again.");
  });
  const href = URL.createObjectURL(file);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function draw() {
  byId("recipes").querySelector(`[value="${corpus.recipe}"]`).checked = true;
  byId("pretrained").disabled = !corpus.has_pretrained;
  byId("needs-extra").hidden = corpus.has_pretrained;
  if (!corpus.model || byId("use-step").hidden) return;
  const { words, recipe, bytes, is_current, set_aside } = corpus.model;
  byId("not-exportable").hidden = recipe === "standard";
  byId("download-onnx").disabled = byId("download-page").disabled = recipe !== "standard";
  write(byId("model-summary"), [
    `It has ${counted(words.length, "word")} and the ${recipe} recipe, takes ${Math.round(bytes / 1000).toLocaleString("en")} kB, and holds no recordings.`,
    !is_current && "It has not learned your latest changes yet.",
    set_aside && `The model that was here before is now ${set_aside}.`,
  ].filter(Boolean).join(" "));
  const snippets = Object.values(await call("GET", "snippets"));
  redraw(byId("snippets"), snippets, () => snippets.map(snippet));
}

byId("download").onclick = attempting(() => download("model", "words.earmark"));
byId("download-onnx").onclick = attempting(() => download("onnx", "words.onnx"));
byId("download-page").onclick = attempting(() => (toast("Preparing the page…"), download("page", "words-page.zip")));
byId("recipes").onchange = attempting(({ target }) => change("PATCH", "settings", { recipe: target.value }));
onChange(draw);
