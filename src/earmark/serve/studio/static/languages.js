// The languages that synthetic voices speak, and the one that new words are in.

import { call } from "./api.js";
import { byId, make } from "./dom.js";

const NONE = { code: "", name: "None: only my takes" };
let problem = "";
const languages = call("GET", "languages").catch((error) => ((problem = error.message), []));

export async function fillLanguages(select) {
  const sorted = (await languages).toSorted((first, second) => first.name.localeCompare(second.name));
  select.replaceChildren(...[NONE, ...sorted].map(({ code, name }) => make("option", { value: code }, name)));
}

async function explainChoice() {
  const chosen = (await languages).find(({ code }) => code === byId("language").value);
  byId("language-note").textContent = problem || (chosen?.weakness ?? "");
}

/** The browser's language is the first guess, and the folder's latest word corrects it. */
async function start() {
  await fillLanguages(byId("language"));
  const { words } = await call("GET", "corpus");
  const guesses = [sessionStorage.getItem("language"), words.findLast(({ language }) => language)?.language, navigator.language.split("-")[0]];
  const codes = [...byId("language").options].map(({ value }) => value);
  byId("language").value = guesses.find((code) => codes.includes(code)) ?? NONE.code;
  await explainChoice();
}

const started = start().catch(() => {});
export const chosenLanguage = () => started.then(() => byId("language").value);

byId("language").onchange = () => {
  sessionStorage.setItem("language", byId("language").value);
  explainChoice();
};
