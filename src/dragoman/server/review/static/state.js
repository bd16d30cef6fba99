// What the modules share, and the events by which they hear of each other.
//
// A row is what `Card.record` in cards.py gives. Its `fields` have a `source` and a `text` each.

export const state = {
  project: null, // What the route `overview` gave last.
  rows: [], // A stretch of the list. A row that is saved stays in it.
  index: 0, // Of the row in hand. Past the last row, there is none.
  above: 0, // How many rows of the list come before the stretch.
  below: 0,
};

// "project": the counts have changed. "outside": somebody else has changed a file.
// "filtered": a filter has changed. "leaving": another row is about to be taken in hand.
// "moved": that has happened. "changed": a row, the list or an unsaved text has changed.
// "written": a save or an undo has reached the file.
export { emit, on } from "../../web/static/events.js";

export const current = () => state.rows[state.index];

export const placeOf = (row) => ({ file: row.file, id: row.id });

export const nameOf = (row) => `${row.file}/${row.id}`;

export const isSameRow = (one, other) => Boolean(one && other) && nameOf(one) === nameOf(other);

export const textsOf = (row) => row.fields.map((field) => field.text);

export const areSame = (texts, others) => JSON.stringify(texts) === JSON.stringify(others);

export const fileOf = (row) => state.project.files.find((file) => file.id === row.file)?.name ?? "";

export const languageOf = (row) => state.project.languages.find((each) => each.code === row.language);

export const titleOf = (row) => row.key || row.fields[0]?.source || fileOf(row);
