// Copies what is selected of the translation, or else all of it.
import { $ } from "./dom.js";
import { complain, withdraw } from "./notices.js";
import { hasTranslation, on, translatedText } from "./state.js";

const SHOWN = 2000; // Milliseconds.
let timer;

function selected() {
  const selection = getSelection();
  if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode($("target"))) return "";
  // A triple click or a drag may reach beyond the translation.
  const [range, whole] = [selection.getRangeAt(0).cloneRange(), new Range()];
  whole.selectNodeContents($("target"));
  if (range.compareBoundaryPoints(Range.START_TO_START, whole) < 0) range.setStart(whole.startContainer, 0);
  if (range.compareBoundaryPoints(Range.END_TO_END, whole) > 0) range.setEnd(whole.endContainer, whole.endOffset);
  return range.toString();
}

// The newer clipboard is missing from pages that are served over plain HTTP.
async function write(text) {
  if (await navigator.clipboard?.writeText(text).then(() => true, () => false)) return true;
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", fill);
  const isDone = document.execCommand("copy");
  removeEventListener("copy", fill);
  return isDone;
}

async function copy() {
  const part = selected();
  if (!(await write(part || translatedText()))) return complain("The browser refused to copy. Select the text, and press Ctrl+C.", "copy");
  withdraw("copy");
  $("copy").textContent = part ? "Selection copied" : "Copied";
  clearTimeout(timer);
  timer = setTimeout(() => ($("copy").textContent = "Copy"), SHOWN);
}

export function startCopy() {
  $("copy").onmousedown = (event) => event.preventDefault(); // It would end the selection.
  $("copy").onclick = copy;
  addEventListener("copy", () => withdraw("copy"));
  on("stale answer", () => ($("copy").disabled = !hasTranslation()));
}
