// What Enter does: it saves and goes on, unless it first has findings to show.
//
// Keys that follow Enter at once were meant for the next row. If such a key comes while this row is
// still in hand, the row is sent off as it is. Should it have findings, it comes back as unsaved.
import { $ } from "../../web/static/dom.js";
import { check, knownFindings } from "./checking.js";
import { focusBox, typedTexts } from "./fields.js";
import { move } from "./rows.js";
import { save } from "./saving.js";
import { areSame, current, emit, on, textsOf } from "./state.js";
import { unsavedOf } from "./unsaved.js";

// Milliseconds: for which Enter waits for a check, and which a person needs to react to findings.
const LONGEST_WAIT = 400;
const REACTION = 250;
const ASKING = "Correct the text, or press Enter again to save it and dismiss the findings.";
let waiting = null; // The timer, while Enter waits for a check.
let shown = null; // The findings that Enter has shown, and the time of that Enter.
let objection = "";

// Why the last Enter did not save.
export const objectionToEnter = () => objection;

function reset() {
  clearTimeout(waiting);
  [waiting, shown, objection] = [null, null, ""];
}

function send(dismissed) {
  reset();
  const [row, texts] = [current(), typedTexts()];
  const isDone = row.state === "approved" && !dismissed.length && !row.findings.length && !unsavedOf(row);
  if (!isDone) save(row, row.isEditable ? texts : textsOf(row), dismissed);
}

function sendAndGoOn(dismissed) {
  send(dismissed);
  move(1);
}

function object(text) {
  objection = text;
  emit("changed");
}

function decide(findings, time) {
  const seen = shown?.findings ?? unsavedOf(current())?.findings;
  if (!findings.length || areSame(findings, seen)) return sendAndGoOn(findings);
  reset();
  shown = { findings, time };
  object(ASKING);
}

export async function enter(time) {
  if (waiting) sendAndGoOn([]);
  if (!current()) return;
  const empty = typedTexts().findIndex((text) => !text.trim());
  if (empty >= 0 && current().isEditable) {
    focusBox(empty);
    return object("A translation is empty. Write one, or skip this row.");
  }
  if (knownFindings()) return decide(knownFindings(), time);
  const own = (waiting = setTimeout(() => sendAndGoOn([]), LONGEST_WAIT));
  await check();
  if (waiting === own) decide(knownFindings() ?? [], time);
}

// To be called before any other key takes effect.
export function beforeKey(time) {
  if (waiting || (shown && time - shown.time < REACTION)) sendAndGoOn([]);
}

export function startEntering() {
  // Dictation and some input methods send text with no key.
  $("fields").addEventListener("beforeinput", (event) => waiting && beforeKey(event.timeStamp));
  $("fields").addEventListener("input", reset);
  on("leaving", () => (waiting ? send([]) : reset()));
}
