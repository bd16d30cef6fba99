// The lines above the texts. An error there stays in view wherever the page is scrolled.
import { $, linkButton } from "./dom.js";

// `actions` are pairs of a button's text and what it does.
export function say(id, text, { isError = false, actions = [] } = {}) {
  const buttons = actions.flatMap(([label, act]) => [" ", linkButton(label, act)]);
  $(id).replaceChildren(...(text ? [text] : []), ...buttons);
  $(id).className = isError ? "error" : "";
}

let complainedOf = null;

// For a fault beside the translation, which leaves the line about that as it is. `subject` is any
// value that stands for what failed, so that the complaint can be withdrawn.
export function complain(text, subject = null) {
  complainedOf = subject;
  say("complaint", text, { isError: true, actions: [["Close", () => say("complaint", "")]] });
}

export function withdraw(subject) {
  if (subject === complainedOf) say("complaint", "");
}
