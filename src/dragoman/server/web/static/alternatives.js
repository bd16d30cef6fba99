// The menu of other words for one of the translation. Each comes with the sentence's new rest.
import { $, element } from "./dom.js";
import { remember } from "./rewordings.js";
import { ask } from "./server.js";
import { emit, on, pairOf, state } from "./state.js";
import { choices, describe } from "./translation.js";
import { sentence } from "./wording.js";

const MARGIN = 8; // Pixels.
let asking = new AbortController();

function close() {
  asking.abort();
  if ($("menu").contains(document.activeElement)) $("target").focus({ preventScroll: true });
  $("menu").hidden = true;
}

function show(node, message, items = []) {
  const menu = $("menu");
  $("menu-status").textContent = message;
  $("alternatives").replaceChildren(...items);
  $("alternatives").hidden = !items.length;
  menu.hidden = false;
  menu.style.left = 0;
  const [word, pane] = [node, $("result")].map((each) => each.getBoundingClientRect());
  const left = Math.min(word.left - pane.left - MARGIN, pane.width - menu.offsetWidth - MARGIN);
  Object.assign(menu.style, { left: `${Math.max(MARGIN, left)}px`, top: `${word.bottom - pane.top + 4}px` });
  menu.scrollIntoView({ block: "nearest" });
}

function take(index, part) {
  remember(state.answer, choices(), index, part);
  state.answer = { ...state.answer, parts: state.answer.parts.with(index, part) };
  describe();
  emit("answer");
}

function item({ part: index, word }, part) {
  const [first, ...rest] = part.text.slice(2 * word + 1);
  return element(
    "button",
    { role: "menuitem", tabIndex: -1, onclick: () => take(index, part) },
    element("span", { dir: "auto", lang: state.answer.target }, element("b", {}, first), rest.join("")),
    part.reason && element("small", {}, sentence(part.reason)),
  );
}

export async function offerAlternatives(node) {
  close();
  const { signal } = (asking = new AbortController());
  const request = { ...choices(), ...pairOf(state.answer.parts[node.at.part]), word: node.at.word };
  show(node, "Looking for other words…");
  try {
    const parts = await ask("page/alternatives", request, { signal });
    show(node, parts.length ? "" : "No other word fits here.", parts.map((part) => item(node.at, part)));
    if (document.activeElement === $("target")) $("alternatives").firstChild?.focus();
  } catch (failure) {
    if (!signal.aborted) show(node, failure.message);
  }
}

function onKey(event) {
  const items = [...$("alternatives").children];
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Tab") close();
  if (!move) return;
  event.preventDefault();
  items.at((items.indexOf(document.activeElement) + move) % items.length).focus();
}

export function startAlternatives() {
  $("alternatives").onkeydown = onKey;
  // It hears of Escape before the panel does, so that one press closes one thing.
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || $("menu").hidden) return;
    event.preventDefault();
    close();
  }, { capture: true });
  addEventListener("pointerdown", ({ target }) => $("menu").contains(target) || close());
  on("stale answer", close);
}
