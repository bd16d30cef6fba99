// Lists the texts that are not in their files, each with the cause.
import { $, element, linkButton } from "../../web/static/dom.js";
import { counted } from "../../web/static/wording.js";
import { discard } from "./editor.js";
import { focusBox } from "./fields.js";
import { open } from "./rows.js";
import { isQueued } from "./saving.js";
import { ask } from "./server.js";
import { keyCap } from "./shortcuts.js";
import { areSame, current, isSameRow, on, placeOf, textsOf, titleOf } from "./state.js";
import { message, targetText } from "./texts.js";
import { allUnsaved, noteConflict, unsavedOf } from "./unsaved.js";

let drawn = "";

const listed = () => allUnsaved().filter(({ row }) => !isQueued(row) && !isSameRow(row, current()));

function item({ row, texts, cause, findings, isConflict }) {
  const side = (name, all) =>
    element("div", {}, ...(isConflict ? [element("span", { className: "note" }, name)] : []), ...all.map((text) => targetText(row, text)));
  const sides = [side("Yours", texts), ...(isConflict ? [side("In the file now", textsOf(row))] : [])];
  const remove = () => {
    discard(row);
    focusBox();
  };
  const top = element("div", { className: "top" }, linkButton(titleOf(row), () => open(row)), linkButton("Discard", remove));
  const causes = findings?.map(message) ?? (cause ? [[cause]] : []);
  const lines = causes.map((nodes) => element("p", { className: "cause" }, ...nodes));
  return element("li", {}, top, element("div", { className: "both" }, ...sides), ...lines);
}

function draw() {
  const records = listed();
  if (JSON.stringify(records) === drawn) return;
  drawn = JSON.stringify(records);
  $("unsaved").hidden = !records.length;
  $("unsaved-title").replaceChildren(`${counted(records.length, "text")} not saved `, keyCap("N"));
  $("unsaved-rows").replaceChildren(...records.toReversed().map(item));
}

// Goes round them in the order in which they were typed.
export function openNextUnsaved() {
  const all = allUnsaved().filter(({ row }) => !isQueued(row));
  const at = all.findIndex(({ row }) => isSameRow(row, current()));
  if (all.length) open(all[(at + 1) % all.length].row);
}

// Texts from before a reload may have been saved after all, or their files may have changed.
export async function startTray() {
  on("changed moved", draw);
  const rows = await ask("api/current", allUnsaved().map(({ row }) => placeOf(row)));
  for (const row of rows.filter(Boolean)) {
    if (row.version !== unsavedOf(row).row.version) noteConflict(row);
    else if (row.state === "approved" && areSame(unsavedOf(row).texts, textsOf(row))) discard(row);
  }
}
