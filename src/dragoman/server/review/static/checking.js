// Finds out what the rules say of the text in hand, as it is typed.
import { typedTexts } from "./fields.js";
import { ask } from "./server.js";
import { areSame, current, emit, nameOf, placeOf, textsOf } from "./state.js";
import { unsavedOf } from "./unsaved.js";

const DELAY = 200; // Milliseconds.
let answer = { question: "", findings: [] };
let timer;

const question = (row) => JSON.stringify([nameOf(row), row.version, typedTexts()]);

// It is undefined while the text has not been checked.
export function knownFindings() {
  const [row, texts] = [current(), typedTexts()];
  if (areSame(texts, textsOf(row))) return row.findings;
  if (answer.question === question(row)) return answer.findings;
  return unsavedOf(row)?.findings;
}

export async function check() {
  clearTimeout(timer);
  const row = current();
  if (!row || knownFindings()) return;
  const asked = question(row);
  // A save is checked once more, and tells of any failure.
  const findings = await ask("api/check", { row: placeOf(row), texts: typedTexts() }).catch(() => null);
  if (!findings || !current() || question(current()) !== asked) return;
  answer = { question: asked, findings };
  emit("changed");
}

export function checkSoon() {
  clearTimeout(timer);
  timer = setTimeout(check, DELAY);
}
