// Keeps the answer in step with the text and the choices, and says how things stand.
import { $ } from "./dom.js";
import { glossaries } from "./glossary.js";
import { choose, direction, directionFrom, nameOf, sourcesFor, unserved } from "./languages.js";
import { say } from "./notices.js";
import { reworded } from "./rewordings.js";
import { PATIENCE } from "./requests.js";
import { persist } from "./server.js";
import { emit, on, state } from "./state.js";
import { instructions } from "./style.js";
import { matched, needingALook } from "./wording.js";

const PAUSE = 400; // Milliseconds without a keystroke.
const CHARACTERS_A_SECOND = 50; // The least that a server is expected to translate.
let timer;
let asking = new AbortController();
let answered = ""; // The request that `state.answer` is for.
let isInsisted = false; // Whether the person has confirmed the source language that is chosen.

export const choices = () => ({ ...direction(), glossaries: glossaries(), instructions: instructions() });

function showBusy(text) {
  $("busy").hidden = !text;
  $("busy").textContent = text;
}

function notes({ source, seeming, target, pivot, parts, hasWords, isUninstructed }) {
  const asked = direction();
  const doubtful = parts.filter((part) => part.reason).length;
  const matches = parts.filter((part) => part.isMatch).length;
  const cause = source.code === asked.target ? "already" : `and no model takes that into ${nameOf(asked.target)}`;
  return [
    seeming && `The text seems to be in ${seeming.name}, but was translated as ${source.name}.`,
    source.isGuess && `${source.name} is only a guess. If it is wrong, choose the language.`,
    target !== asked.target && `The text is in ${source.name} ${cause}, so it is translated into ${nameOf(target)}.`,
    pivot && `Translated through ${nameOf(pivot)}.`,
    isUninstructed && "Your instructions were not used, since the model for this pair follows none.",
    matches && `Dots mark ${matched(matches)}.`,
    doubtful && needingALook(doubtful, "sentence"),
  ].filter(Boolean).join(" ") || (hasWords ? "Click a word of the translation for other wordings." : "");
}

function sayMistaken({ source, seeming }) {
  const way = directionFrom(seeming.code, direction());
  const actions = way ? [[`Translate it from ${seeming.name}`, () => choose(way.source, way.target)]] : [];
  actions.push([`It is ${source.name}`, () => {
    isInsisted = true;
    state.answer.seeming = null;
    describe();
  }]);
  say("status", notes(state.answer), { isError: true, actions });
}

export function describe() {
  const { answer } = state, { target } = direction();
  if (answer?.seeming) return sayMistaken(answer);
  if (!answer || answer.target) return say("status", answer ? notes(answer) : "");
  const actions = sourcesFor(target).map(({ code, name }) => [`Take it as ${name}`, () => choose(code, target)]);
  say("status", unserved("The text", answer.source, target), { isError: true, actions });
}

function accept(answer, request) {
  if (answer !== state.answer) state.sentence = null;
  Object.assign(state, { answer, isFresh: true });
  answered = JSON.stringify(request);
  showBusy("");
  describe();
  emit("answer");
}

function fail(message, retry) {
  showBusy(state.answer?.target ? "Out of date" : "");
  say("status", message, { isError: true, actions: [["Try now", retry]] });
}

async function translate(request, signal) {
  const seconds = PATIENCE + Math.floor(request.q.length / CHARACTERS_A_SECOND);
  try {
    const answer = await persist("page/translate", request, fail, { signal, seconds });
    if (isInsisted) answer.seeming = null;
    accept(reworded(answer, request), request);
  } catch (failure) {
    if (!signal.aborted) fail(failure.message, () => update(0));
  }
}

function update(delay) {
  clearTimeout(timer);
  asking.abort();
  const request = { q: $("source").value, ...choices() };
  if (!request.q.trim()) return accept(null, request);
  if (JSON.stringify(request) === answered) return accept(state.answer, request);
  state.isFresh = false;
  showBusy("Translating…");
  emit("stale");
  const { signal } = (asking = new AbortController());
  timer = setTimeout(translate, delay, request, signal);
}

export function startTranslation() {
  on("typed", () => update(PAUSE));
  on("chosen", () => {
    isInsisted &&= direction().source === state.answer?.source.code;
    update(0);
  });
  update(0);
}
