// Shows the step that the address names.

import { corpus, onChange, refresh } from "./corpus.js";
import { byId } from "./dom.js";
import { stopMicrophone } from "./microphone.js";
import { complain } from "./notices.js";
import "./words.js";
import "./train.js";
import "./try.js";
import "./use.js";

const STEPS = ["words", "train", "try", "use"];
const currentStep = () => STEPS.find((step) => location.hash === `#${step}`) ?? STEPS[0];

function show() {
  const lacksModel = !corpus.model && ["try", "use"].includes(currentStep());
  for (const step of STEPS) {
    const link = document.querySelector(`nav [href="#${step}"]`);
    link.ariaCurrent = step === currentStep() ? "step" : null;
    byId(`${step}-step`).hidden = step !== currentStep() || lacksModel;
  }
  byId("no-model").hidden = !lacksModel;
  byId("folder").textContent = corpus.folder.split(/[\\/]/).at(-1);
  byId("folder").title = corpus.folder;
}

onChange(show);
addEventListener("hashchange", () => {
  stopMicrophone();
  show();
  document.querySelector("nav [aria-current]").focus();
  refresh().catch(complain);
});
// The second click of a double click would act again, or on whatever has moved under the pointer.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
// Another tab, or a command, may have changed the folder.
addEventListener("focus", () => refresh().catch(complain));
refresh().then(() => corpus.words?.length === 0 && byId("new-word").focus(), complain);
