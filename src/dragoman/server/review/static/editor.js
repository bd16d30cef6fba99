// Shows the row in hand, and notes what is typed into it.
import { $, element } from "../../web/static/dom.js";
import { check, checkSoon, knownFindings } from "./checking.js";
import { objectionToEnter } from "./entering.js";
import { focusBox, showFields, typedTexts } from "./fields.js";
import { kindOf } from "./list.js";
import { isLoading } from "./rows.js";
import { isQueued } from "./saving.js";
import { keyCap } from "./shortcuts.js";
import { areSame, current, fileOf, languageOf, on, state, textsOf } from "./state.js";
import { badge, message, targetText } from "./texts.js";
import { keep, noteConflict, unsavedOf } from "./unsaved.js";

const ONLY_APPROVED = "It cannot be edited here. Read it in its file. Enter approves it.";
let shownSources = null;

const sourcesOf = (row) => row.fields.map(({ plural, source }) => [plural, source]);

const textsFor = (row) => {
  const texts = unsavedOf(row)?.texts ?? textsOf(row);
  return row.fields.map((_, at) => texts[at] ?? "");
};

// A screen reader would read a live region again, even if it got the same text.
function fill(id, nodes) {
  const made = element("div", {}, ...nodes);
  if (made.innerHTML !== $(id).innerHTML) $(id).replaceChildren(...made.childNodes);
}

function drawFields(row) {
  // The cursor stays in a filter that is being used.
  const takesFocus = !$("filters").contains(document.activeElement);
  if (row) showFields(row, textsFor(row));
  shownSources = row && sourcesOf(row);
  if (takesFocus) focusBox(0);
}

function drawOthers(row) {
  const entry = (name, ...contents) => [element("dt", {}, ...name), ...contents.map((each) => element("dd", {}, ...each))];
  const inFile = textsOf(row).filter(Boolean).map((text) => [targetText(row, text)]);
  const isEdited = inFile.length && !areSame(typedTexts(), textsOf(row));
  // A draft's reason quotes what the rules found when it was made.
  const reason = row.reason.split("; ").filter((part) => !row.findings.some((each) => each.includes(part))).join("; ");
  fill("others", [
    ...(isEdited ? entry(["In the file now"], ...inFile) : []),
    ...(row.earlier ? entry(["Translation of the earlier source ", keyCap("0")], [targetText(row, row.earlier)]) : []),
    ...(reason ? entry(["Why it needs a look"], message(reason)) : []),
    ...(row.isEditable ? [] : entry(["Read only"], [ONLY_APPROVED])),
  ]);
}

function drawRow(row) {
  const number = (count) => count.toLocaleString("en");
  $("badge").replaceChildren(badge(kindOf(row)));
  $("key").textContent = $("key").title = row.key || (row.fields.length ? "Paragraph" : "Whole file");
  $("position").textContent = `${number(state.above + state.index + 1)} of ${number(state.above + state.rows.length + state.below)}`;
  $("where").textContent = `${languageOf(row)?.name ?? row.language} · ${fileOf(row)}`;
  $("note").textContent = row.note;
  const findings = knownFindings();
  // Findings that went with each key and came back after it would flicker.
  $("findings").className = findings ? "" : "old";
  if (findings) fill("findings", findings.map((text) => element("li", {}, ...message(text))));
  fill("cause", [objectionToEnter() || unsavedOf(row)?.cause || ""]);
  drawOthers(row);
}

function drawEnd() {
  const end = state.rows.length ? "That was the last row of this list." : "No row is in this list.";
  $("end-title").textContent = state.below || isLoading() ? "Loading rows…" : end;
}

function moved() {
  const row = current();
  [$("editor").hidden, $("end").hidden] = [!row, Boolean(row)];
  $("findings").replaceChildren();
  $("work").scrollTop = 0;
  drawFields(row);
  if (!row) return drawEnd();
  const record = unsavedOf(row);
  if (record && record.row.version !== row.version && !isQueued(row)) noteConflict(row);
  drawRow(row);
  check();
}

function changed() {
  const row = current();
  if (!row) return drawEnd();
  if (!areSame([typedTexts(), shownSources], [textsFor(row), sourcesOf(row)])) drawFields(row);
  drawRow(row);
}

function typed() {
  const [row, texts] = [current(), typedTexts()];
  const { cause, isConflict } = unsavedOf(row) ?? {};
  if (areSame(texts, textsOf(row)) && !isQueued(row)) keep(row);
  else keep(row, { row, texts, ...(isConflict && { cause, isConflict }) });
  checkSoon();
}

// A save that is on its way cannot be discarded, but only undone.
export const discard = (row) => row && !isQueued(row) && keep(row);

export function startEditor() {
  $("fields").addEventListener("input", typed);
  on("moved", moved);
  on("changed", changed);
}
