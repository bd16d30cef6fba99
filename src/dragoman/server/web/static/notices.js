// The lines above the texts. An error there stays in view wherever the page is scrolled.
import { $, linkButton } from "./dom.js";

// `actions` are pairs of a button's text and what it does.
export function say(id, text, { isError = false, actions = [] } = {}) {
  const buttons = actions.flatMap(([label, act]) => [" ", linkButton(label, act)]);
  $(id).replaceChildren(...(text ? [text] : []), ...buttons);
  $(id).className = isError ? "error" : "";
}

// For a fault beside the translation, which leaves the line about that as it is.
export function complain(text) {
  say("complaint", text, { isError: true, actions: [["Close", () => say("complaint", "")]] });
}
