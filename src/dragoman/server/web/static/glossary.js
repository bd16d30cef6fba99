// A few terms for each target language. They are kept in this browser, and go with each request.
import { $, element, linkButton } from "./dom.js";
import { nameOf } from "./languages.js";
import { emit, on } from "./state.js";
import { inBrowser } from "./stored.js";

const HINT = "Give base forms. With no translation, a term stays as it is.";
const MOST_TOKENS = 30; // The server's limit for a term.
const stored = inBrowser("glossaries", {});
let all = stored.get(); // By target language: pairs of a term and its translation.

export const glossaries = () => all;
const terms = () => all[$("to").value] ?? [];

function tell(text, isError = false) {
  $("term-status").textContent = text;
  $("term-status").classList.toggle("error", isError);
}

function change(pairs) {
  all = { ...all, [$("to").value]: pairs };
  if (stored.set(all)) tell(HINT);
  else tell("This browser cannot store the glossary, so a reload would lose it.", true);
  emit("chosen");
}

function row([term, translation]) {
  const remove = () => {
    change(terms().filter(([other]) => other !== term));
    $("term").focus();
  };
  const rest = translation === term ? [" stays as it is"] : [" → ", element("bdi", {}, translation)];
  const text = element("span", {}, element("bdi", {}, term), ...rest);
  return element("li", {}, text, linkButton("Remove", remove, { ariaLabel: `Remove ${term}` }));
}

function show() {
  $("glossary-title").textContent = `Glossary for ${nameOf($("to").value)}`;
  $("terms").replaceChildren(...terms().map(row));
}

function add(mostTerms) {
  const [term, translation] = ["term", "term-translation"].map((id) => $(id).value.trim());
  const others = terms().filter(([other]) => other !== term);
  // One term that the server refuses would stop every translation. A sign or an ideograph counts.
  const tokens = term.match(/[\u0e00-\u0e7f\u3040-\u9fff]|[\p{L}\p{N}]+|\S/gu)?.length ?? 0;
  if (!tokens || tokens > MOST_TOKENS) return tell(`A term has 1 to ${MOST_TOKENS} words or signs.`, true);
  if (others.length >= mostTerms) return tell(`The glossary is full, with ${mostTerms} terms. Remove one first.`, true);
  change([...others, [term, translation || term]]);
  $("term-form").reset();
  $("term").focus();
}

export function startGlossary(mostTerms) {
  $("term-add").disabled = false;
  $("term-form").onsubmit = (event) => {
    event.preventDefault();
    add(mostTerms);
  };
  // Another tab's terms must not be written over.
  addEventListener("storage", ({ key }) => {
    if (key !== stored.name) return;
    all = stored.get();
    emit("chosen");
  });
  on("chosen answer", show);
  tell(HINT);
  show();
}
