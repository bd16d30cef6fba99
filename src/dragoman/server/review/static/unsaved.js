// Keeps what was typed until it is in the file, through moves, reloads and a closed tab.
//
// A record has the `row` that the person saw, and their `texts`. If a save was refused, it also has
// the `cause`, and perhaps the `findings`. `isConflict` says that the file has changed under it.
import { complain } from "../../web/static/notices.js";
import { inBrowser } from "../../web/static/stored.js";
import { areSame, emit, nameOf, state, textsOf } from "./state.js";

let stored;
let records = {};
let isKept = true;

export const unsavedOf = (row) => records[nameOf(row)];

export const allUnsaved = () => Object.values(records);

// Without a record, it forgets the row.
export function keep(row, record) {
  const all = stored.get(); // Another tab may have records of its own.
  for (const each of [records, all]) {
    if (record) each[nameOf(row)] = record;
    else delete each[nameOf(row)];
  }
  const wasKept = isKept;
  isKept = stored.set(all);
  if (wasKept && !isKept) complain("This browser cannot store unsaved text, so a reload would lose it.");
  emit("changed");
}

// `row` is as the file has it now. Nobody's text may replace one that they have not seen.
export function noteConflict(row) {
  const record = unsavedOf(row);
  if (!record) return;
  const isTyped = !areSame(record.texts, textsOf(record.row));
  if (isTyped && row.state === "approved" && areSame(record.texts, textsOf(row))) return keep(row);
  const changed = "This text or its source has changed on disk.";
  const cause = `${changed} ${isTyped ? "Saving again replaces the file's text with yours." : "Read it again."}`;
  keep(row, { row, texts: isTyped ? record.texts : textsOf(row), cause, isConflict: isTyped });
}

export function startUnsaved() {
  stored = inBrowser(`review-unsaved:${state.project.project}`, {});
  records = stored.get();
}
