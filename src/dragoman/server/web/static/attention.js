// Show attention, for the sentence that was last pointed at, or else the one with the cursor.
import { $ } from "./dom.js";
import { complain } from "./notices.js";
import { closePanel, openPanel } from "./panel.js";
import { PATIENCE } from "./requests.js";
import { ask } from "./server.js";
import { hasTranslation, on, pairOf, state } from "./state.js";
import { choices } from "./translation.js";

const isSentence = (part) => part.source.length > 1;
let asking = new AbortController();

function presentSentence() {
  const { parts } = state.answer;
  if (state.sentence !== null) return parts[state.sentence];
  let left = $("source").selectionStart;
  const found = parts.find((part) => (left -= part.source.join("").length) <= 0 && isSentence(part));
  return found ?? parts.findLast(isSentence);
}

function reset() {
  asking.abort();
  $("look").textContent = "Show attention";
}

async function look() {
  reset();
  const { signal } = (asking = new AbortController());
  $("look").textContent = "Working…";
  try {
    const request = { ...choices(), ...pairOf(presentSentence()) };
    const html = await ask("page/attention", request, { signal, seconds: 3 * PATIENCE });
    openPanel({ kind: "viewer", title: "Attention", html, fileName: "attention.html", opener: $("look") });
  } catch (failure) {
    if (signal.aborted) return;
    complain(failure.message);
  }
  reset();
}

export function startAttention() {
  $("look").onclick = look;
  on("stale answer", () => {
    reset();
    closePanel("viewer");
    // Through English, no one model has seen both texts.
    $("look").hidden = Boolean(state.answer?.pivot) || state.answer?.hasWords === false;
    $("look").disabled = !hasTranslation() || !state.answer.parts.some(isSentence);
  });
}
