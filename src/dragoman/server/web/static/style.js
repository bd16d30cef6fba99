// The instructions, and whether they and the form of address are offered for the pair on show.
import { $ } from "./dom.js";
import { persist } from "./server.js";
import { emit, on, state } from "./state.js";
import { inTab } from "./stored.js";

const stored = inTab("instructions", "");
const known = new Map(); // By the query that names a pair: which of the two its model takes.
let hasInstructions = false;
let asking = new AbortController();

export const instructions = () => (hasInstructions ? $("instructions").value.trim() : "");

function show({ formality, instructions }) {
  $("formality").hidden = !formality;
  // A field that vanished under the cursor would leave the keyboard nowhere.
  $("instructing").hidden = !instructions && document.activeElement !== $("instructions");
}

function query() {
  const isDetected = $("from").value === "auto" && state.answer?.target;
  return String(new URLSearchParams({ source: isDetected ? state.answer.source.code : $("from").value, target: $("to").value }));
}

async function showForPair() {
  asking.abort();
  const { signal } = (asking = new AbortController()), pair = query();
  try {
    if (!known.has(pair)) known.set(pair, await persist(`page/pair?${pair}`, null, () => {}, { signal }));
    show(known.get(pair));
  } catch {
    // The fields stay as they are. The translation's own request reports what is wrong.
  }
}

export function startStyle(withFormality, hasPrompts, longest) {
  const showForTarget = () => show({ formality: withFormality.includes($("to").value.split("-")[0]) });
  const update = hasPrompts ? showForPair : showForTarget;
  hasInstructions = hasPrompts;
  Object.assign($("instructions"), { maxLength: longest, value: stored.get().slice(0, longest) });
  $("instructions").oninput = () => {
    stored.set($("instructions").value);
    emit("typed");
  };
  on("chosen answer", update);
  update();
}
