// Show attention, for the sentence that was last pointed at, or else the one with the cursor.
import { $ } from "./dom.js";
import { complain, withdraw } from "./notices.js";
import { closePanel, openPanel } from "./panel.js";
import { PATIENCE } from "./requests.js";
import { ask } from "./server.js";
import { hasTranslation, on, pairOf, state } from "./state.js";
import { choices } from "./translation.js";

const SECONDS = 3 * PATIENCE;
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
  withdraw("attention");
  $("look").textContent = "Show attention";
}

// The viewer can reach nothing outside its frame. See its host.js for the other end of this.
function serve(frame, request) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = async ({ data: { layer, isDismissed } }) => {
    if (isDismissed) return closePanel("viewer");
    try {
      port1.postMessage({ layer, inner: await ask("page/attention/layer", { ...request, layer }, { seconds: SECONDS }) });
    } catch (failure) {
      port1.postMessage({ layer, failure: failure.message });
    }
  };
  frame.addEventListener("load", () => frame.contentWindow.postMessage("dragoman", "*", [port2]), { once: true });
}

async function look() {
  reset();
  const { signal } = (asking = new AbortController());
  $("look").textContent = "Working…";
  try {
    const request = { ...choices(), ...pairOf(presentSentence()) };
    const html = await ask("page/attention", request, { signal, seconds: SECONDS });
    serve(openPanel({ kind: "viewer", title: "Attention", html, fileName: "attention.html", opener: $("look") }), request);
    reset();
  } catch (failure) {
    if (signal.aborted) return;
    reset();
    complain(failure.message, "attention");
  }
}

export function startAttention() {
  $("look").onclick = look;
  on("stale answer", () => {
    reset();
    closePanel("viewer");
    $("look").hidden = state.answer?.hasAttention === false;
    $("look").disabled = !hasTranslation() || !state.answer.parts.some(isSentence);
  });
}
