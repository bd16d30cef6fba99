// The lists of languages, and the form of address.
import { $ } from "./dom.js";
import { emit, on, state } from "./state.js";
import { inBrowser, inTab } from "./stored.js";
import { listed } from "./wording.js";

// A new tab starts as the last one was left, and then goes its own way.
const stores = [inTab("languages", {}), inBrowser("languages", {})];
let languages = [];
let wanted = ""; // The target that was chosen. The list shows another while the server uses that.

const named = (code) => languages.find((language) => language.code === code);
const sources = () => languages.filter((language) => language.targets.length);
export const nameOf = (code) => named(code)?.name ?? code;
export const targetsOf = (code) => named(code)?.targets ?? [];

export const direction = () => ({ source: $("from").value, target: wanted, formality: $("formality").value });

function fillTargets() {
  const all = languages.map(({ code }) => code).filter((code) => sources().some(({ targets }) => targets.includes(code)));
  const codes = $("from").value === "auto" ? all : targetsOf($("from").value);
  $("to").replaceChildren(...codes.map((code) => new Option(nameOf(code), code)));
  if (!codes.includes(wanted)) wanted = codes[0];
  $("to").value = wanted;
}

function showDetected(source) {
  const isShown = source && $("from").value === "auto";
  $("from").options[0].text = isShown ? `${source.name} (${source.isGuess ? "a guess" : "detected"})` : "Detect";
}

export function choose(source, target) {
  $("from").value = sources().some(({ code }) => code === source) ? source : "auto";
  wanted = target;
  fillTargets();
  showDetected(null);
  for (const store of stores) store.set(direction());
  emit("chosen");
}

// Why nothing can be made of a detected language. `subject` is the text or the file.
export function unserved(subject, { code, name, isGuess }, target) {
  const found = `${subject} ${isGuess ? "may be" : "is"} in ${name}`;
  const own = targetsOf(code).map(nameOf);
  if (own.length) return `${found}, which this server translates only into ${listed(own)}.`;
  const others = sources().map((language) => language.name);
  const offer = others.length > 6 ? "See the list of languages." : `It translates from ${listed(others)}.`;
  if (code === target) return `${found} already, and this server has no model from ${name}. ${offer}`;
  return `${found}, and this server has no model from ${name}. ${offer}`;
}

// The direction for a text that was taken for `source`, but seems to be in `code`. Null if none is served.
export function directionFrom(code, { source, target }) {
  const fitting = [target, source].find((each) => targetsOf(code).includes(each));
  return fitting ? { source: code, target: fitting } : null;
}

// The sources that a wrong guess could be mended to, if they are few.
export function sourcesFor(target) {
  const fitting = sources().filter(({ targets }) => targets.includes(target));
  return fitting.length <= 3 ? fitting : [];
}

export function startLanguages(served, usualTarget) {
  languages = served.toSorted((a, b) => a.name.localeCompare(b.name));
  $("from").append(new Option("Detect", "auto"), ...sources().map(({ name, code }) => new Option(name, code)));
  const kept = stores.map((store) => store.get()).find(({ target }) => named(target)) ?? {};
  if (["formal", "informal"].includes(kept.formality)) $("formality").value = kept.formality;
  choose(kept.source, kept.target ?? usualTarget);

  $("from").onchange = () => choose($("from").value, $("to").value);
  $("to").onchange = () => choose($("from").value, $("to").value);
  $("formality").onchange = () => choose($("from").value, wanted);
  on("answer", () => {
    showDetected(state.answer?.source);
    $("to").value = state.answer?.target ?? wanted;
  });
}
