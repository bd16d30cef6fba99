// The text and the key. They are kept from the first keystroke, whether the server answers or not.
import { $ } from "./dom.js";
import { complain, withdraw } from "./notices.js";
import { emit } from "./state.js";
import { inTab } from "./stored.js";

const storedText = inTab("text", "");
const storedKey = inTab("key", "");
let isKept = true;

function changed() {
  $("mirror").textContent = $("source").value;
  const wasKept = isKept;
  isKept = storedText.set($("source").value);
  if (isKept) withdraw("draft");
  else if (wasKept && $("source").value) complain("This browser cannot store the text, so a reload would lose it.", "draft");
}

export function setText(text) {
  $("source").value = text;
  changed();
}

export function startDraft() {
  setText($("source").value || storedText.get());
  $("key").value ||= storedKey.get();
  $("source").oninput = () => {
    changed();
    emit("typed");
  };
  $("key").oninput = () => {
    storedKey.set($("key").value);
    emit("typed");
    emit("keyed");
  };
}
