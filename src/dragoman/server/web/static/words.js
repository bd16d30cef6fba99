// Pointing at words, by mouse or by key. A word lights those that it is linked with.
import { offerAlternatives } from "./alternatives.js";
import { $ } from "./dom.js";
import { hasWords, on, state } from "./state.js";

const DOUBLE_CLICK = 250; // Milliseconds. A second click selects the word, and asks for nothing.
const SIDES = ["mirror", "target"];
let current = null; // The word that the keyboard is on.
let clickTimer;

const wordAt = (side, part, word) => $(SIDES[side]).children[part]?.children[word];

function light(node, side) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (!node?.at || !hasWords()) return;
  const { part, word } = node.at;
  const links = state.answer.parts[part].links.filter((link) => link[side] === word);
  if (side === 1 || links.length) node.classList.add("lit");
  for (const link of links) wordAt(1 - side, part, link[1 - side])?.classList.add("lit");
}

function goTo(node) {
  current = node;
  state.sentence = node.at.part;
  light(node, 1);
}

function onKey(event) {
  if (!hasWords() || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const words = [...$("target").querySelectorAll(".word")];
  const forward = $("target").matches(":dir(rtl)") ? -1 : 1;
  const move = { ArrowRight: forward, ArrowLeft: -forward, Enter: 0 }[event.key];
  if (move === undefined || !words.length) return;
  event.preventDefault();
  goTo(words[Math.max(0, Math.min(words.length - 1, words.indexOf(current) + move))]);
  current.scrollIntoView({ block: "nearest" });
  if (!move) offerAlternatives(current);
}

function onClick({ target, detail }) {
  clearTimeout(clickTimer);
  if (!target.at || !hasWords()) return;
  goTo(target);
  if (detail > 1) return;
  clickTimer = setTimeout(() => getSelection().isCollapsed && offerAlternatives(target), DOUBLE_CLICK);
}

export function startWords() {
  $("target").onpointermove = ({ target }) => light(target, 1);
  $("source").onpointermove = ({ clientX, clientY }) =>
    light(document.elementsFromPoint(clientX, clientY).find((node) => node.at), 0);
  $("source").onmouseleave = $("target").onmouseleave = () => light($("menu").hidden ? null : current, 1);
  $("target").onblur = () => $("menu").hidden && light(null);
  $("target").onkeydown = onKey;
  $("target").onclick = onClick;
  on("stale answer", () => {
    clearTimeout(clickTimer);
    light(null);
    // After an alternative, the keyboard goes on from the same place.
    current = (state.sentence !== null && current && wordAt(1, current.at.part, current.at.word)) || null;
  });
}
