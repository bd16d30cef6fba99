// Draws the answer: its words, and its doubtful sentences with their reasons.
import { $, element } from "./dom.js";
import { on, state } from "./state.js";
import { sentence } from "./wording.js";

let drawn = null;

// A word's node knows its place, as `at`: the indices of its part and of itself in that.
function spelt(pieces, part, doubted = []) {
  const node = element("span");
  for (const [index, piece] of pieces.entries()) {
    const word = (index - 1) / 2;
    const className = doubted.includes(word) ? "word doubted" : "word";
    node.append(index % 2 ? element("span", { className, at: { part, word } }, piece) : piece);
  }
  return node;
}

function fill(id, nodes) {
  $(id).replaceChildren();
  for (const node of nodes) $(id).append(node); // There may be too many for one call.
}

function drawTarget(parts) {
  const reasons = [];
  fill("target", parts.map(({ text, doubted, reason, isMatch }, index) => {
    const node = spelt(text, index, doubted);
    if (isMatch) Object.assign(node, { className: "match", title: "From the team's translation memory." });
    if (reason) {
      node.classList.add("warned");
      node.title = sentence(reason);
      node.dataset.number = reasons.push(element("li", {}, sentence(reason)));
    }
    return node;
  }));
  fill("warnings", reasons);
}

function draw() {
  const { answer } = state;
  if (answer?.target) fill("mirror", answer.parts.map(({ source }, index) => spelt(source, index)));
  if (answer === drawn) return; // Drawing it anew would wipe a selection.
  drawn = answer;
  drawTarget(answer?.parts ?? []);
  $("target").lang = answer?.target ?? "";
  const isPlain = answer?.hasWords === false;
  $("result").classList.toggle("plain", isPlain);
  $("target").setAttribute("aria-describedby", isPlain ? "" : "hint");
}

export function startResult() {
  on("answer", draw);
  on("stale answer", () => {
    $("result").classList.toggle("stale", !state.isFresh);
    $("target").ariaBusy = !state.isFresh;
  });
}
