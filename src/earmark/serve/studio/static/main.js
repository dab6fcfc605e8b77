// Shows the step that the address names.

import { corpus, onChange, refresh } from "./corpus.js";
import { byId } from "./dom.js";
import { stopMicrophone } from "./microphone.js";
import { followNews } from "./model.js";
import { complain } from "./notices.js";
import { stopPlaying } from "./takes.js";
import "./words.js";
import "./try.js";
import "./review.js";
import "./findings.js";
import "./use.js";

const STEPS = ["words", "try", "review", "use"];
const currentStep = () => STEPS.find((step) => location.hash === `#${step}`) ?? STEPS[0];
let isNew = true;

function show() {
  const lacksModel = !corpus.model && ["try", "use"].includes(currentStep());
  for (const step of STEPS) {
    document.querySelector(`nav [href="#${step}"]`).ariaCurrent = step === currentStep() ? "step" : null;
    byId(`${step}-step`).hidden = step !== currentStep() || lacksModel;
  }
  byId("no-model").hidden = !lacksModel;
  document.title = `${corpus.folder.split(/[\\/]/).at(-1)} · earmark studio`;
  if (isNew && !corpus.words.length) byId("new-word").focus();
  isNew = false;
}

onChange(show, { isFirst: true });
addEventListener("hashchange", () => {
  stopMicrophone();
  stopPlaying();
  if (corpus.folder) show();
  document.querySelector("nav [aria-current]")?.focus();
  refresh().catch(complain);
});
// The second click of a double click would act again, or on whatever has moved under the pointer.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
followNews();
