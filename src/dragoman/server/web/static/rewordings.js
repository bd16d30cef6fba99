// The alternatives that were chosen. Each belongs to one sentence, and not to others that read the same.
// It outlasts a reload, edits to other sentences, and changes to terms that its sentence lacks.
import { $ } from "./dom.js";
import { on } from "./state.js";
import { inTab } from "./stored.js";

const MOST = 200;
// An item is a key and a part. The key is JSON for these fields. The sentence was the `nth` of its
// `twins`, which read the same. An item that lacks those two is for all of them.
const FIELDS = ["source", "target", "formality", "terms", "sentence", "nth", "twins"];
const stored = inTab("rewordings", []);
// While its own sentence is not edited, a wording also knows `at` which character that begins.
let wordings = stored.get().flatMap(read);
let text = "";

function read(item) {
  try {
    const values = JSON.parse(item[0]);
    return [{ ...Object.fromEntries(values.map((value, i) => [FIELDS[i], value])), part: item[1] }];
  } catch {
    return [];
  }
}

function keep() {
  const keyOf = (wording) => JSON.stringify(FIELDS.map((name) => wording[name]).filter((value) => value !== undefined));
  stored.set(wordings.map((wording) => [keyOf(wording), wording.part]));
}

// Moves the places along with an edit. The cursor tells which of two twins was deleted.
function follow() {
  const { value, selectionEnd } = $("source");
  if (value === text) return;
  const shorter = Math.min(value.length, text.length);
  let [head, tail] = [0, 0];
  while (tail < Math.min(shorter, value.length - selectionEnd) && value.at(-1 - tail) === text.at(-1 - tail)) tail++;
  while (head < shorter - tail && value[head] === text[head]) head++;
  for (const wording of wordings.filter(({ at }) => at !== undefined)) {
    if (wording.at >= text.length - tail) wording.at += value.length - text.length;
    else if (wording.at + wording.sentence.length > head) delete wording.at;
  }
  text = value;
}

function placesOf(parts) {
  const counts = new Map();
  let end = 0;
  return parts.map(({ source }) => {
    const sentence = source.join(""), nth = counts.get(sentence) ?? 0, at = end;
    counts.set(sentence, nth + 1);
    end += sentence.length;
    return { sentence, nth, at };
  }).map((place) => ({ ...place, twins: counts.get(place.sentence) }));
}

function isAt(wording, place) {
  if (wording.sentence !== place.sentence) return false;
  if (wording.at !== undefined) return wording.at === place.at;
  // The text was reloaded, replaced or edited there. If it has fewer twins, this one may be gone.
  return wording.nth === undefined || (wording.nth === place.nth && wording.twins <= place.twins);
}

const has = (pairs, [term, translation]) => pairs.some((pair) => pair[0] === term && pair[1] === translation);

// With another form of address or other terms for it, the sentence is translated anew.
function fits(wording, { source, target }, { formality, glossaries }, part) {
  const isGone = (pair) => !has(glossaries[target] ?? [], pair) && wording.sentence.toLowerCase().includes(pair[0].toLowerCase());
  return wording.source === source.code && wording.target === target && wording.formality === formality &&
    part.terms.every((pair) => has(wording.terms, pair)) && !wording.terms.some(isGone);
}

export function remember(answer, choices, index, part) {
  const place = placesOf(answer.parts)[index];
  const others = wordings.filter((each) => each.at !== place.at || !fits(each, answer, choices, part));
  const { formality } = choices, { source, target } = answer;
  wordings = [...others, { source: source.code, target, formality, terms: part.terms, ...place, part }].slice(-MOST);
  keep();
}

export function reworded(answer, choices) {
  if (!answer.hasWords || !wordings.length) return answer;
  const places = placesOf(answer.parts);
  const parts = answer.parts.map((part, index) => {
    const found = wordings.filter((each) => isAt(each, places[index]) && fits(each, answer, choices, part));
    const wording = found.findLast(({ at }) => at !== undefined) ?? found.at(-1);
    if (wording?.nth !== undefined) Object.assign(wording, places[index]);
    return wording?.part ?? part;
  });
  keep();
  return { ...answer, parts };
}

export function startRewordings() {
  text = $("source").value;
  on("typed chosen", follow);
}
