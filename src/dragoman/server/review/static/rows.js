// Loads the list a stretch at a time, and moves through it. A move never waits for the server.
import { complain } from "../../web/static/notices.js";
import { inTab } from "../../web/static/stored.js";
import { filter } from "./filters.js";
import { persist } from "./server.js";
import { current, emit, isSameRow, nameOf, on, placeOf, state } from "./state.js";

const MARGIN = 50; // More rows are loaded when fewer than this are left on a side.
const LONGEST_STAY = 400; // Milliseconds.
const storedPlace = inTab("review-place", {});
let request = null;
let loading = Promise.resolve();

export const loaded = () => loading;

export const isLoading = () => Boolean(request);

// Only the last request counts. `take` gets its answer.
function load(at, take) {
  request?.abort();
  const { signal } = (request = new AbortController());
  // project.js says so if the server is gone.
  loading = persist("api/rows", { filter: filter(), at }, () => {}, { signal, seconds: 120 }).then(
    (stretch) => {
      request = null;
      take(stretch);
      emit("changed");
    },
    (failure) => {
      if (signal.aborted) return;
      request = null;
      complain(failure.message);
      emit("changed");
    },
  );
  return loading;
}

function moved() {
  storedPlace.set(current() ? placeOf(current()) : {});
  emit("moved");
  extend();
}

function replaceList({ before = [], onward = [], above = 0, below = 0 }) {
  emit("leaving");
  Object.assign(state, { rows: [...before, ...onward], index: before.length, above, below });
  moved();
}

export function listFrom(at) {
  load(at, replaceList);
  // If the old list stayed for long, the new one would replace it under somebody's hands.
  const own = request;
  setTimeout(() => request === own && replaceList({}), LONGEST_STAY);
  return loading;
}

// The row in hand stays as it is shown. If the file's has changed, saving it will say so.
function listAround() {
  const row = current() ?? state.rows.at(-1);
  if (!row) return listFrom(null);
  load(placeOf(row), ({ before, onward, above, below }) => {
    const held = current() ?? state.rows.at(-1);
    if (!isSameRow(held, row)) return listAround();
    const wasAtEnd = !current();
    const rows = [...before, held, ...onward.filter((each) => !isSameRow(each, held))];
    Object.assign(state, { rows, index: before.length + (wasAtEnd ? 1 : 0), above, below });
    if (wasAtEnd && current()) moved();
  });
}

function extend() {
  if (request) return;
  const unlisted = (rows) => {
    const names = new Set(state.rows.map(nameOf));
    return rows.filter((row) => !names.has(nameOf(row)));
  };
  if (state.below && state.rows.length - state.index < MARGIN) {
    load(placeOf(state.rows.at(-1)), ({ onward, below }) => {
      const wasAtEnd = !current();
      Object.assign(state, { rows: [...state.rows, ...unlisted(onward)], below });
      if (wasAtEnd && current()) moved();
    });
  } else if (state.above && state.index < MARGIN) {
    load(placeOf(state.rows[0]), ({ before, above }) => {
      const added = unlisted(before);
      Object.assign(state, { rows: [...added, ...state.rows], index: state.index + added.length, above });
    });
  }
}

export function moveTo(index) {
  emit("leaving");
  state.index = Math.max(0, Math.min(index, state.rows.length));
  moved();
}

export const move = (steps) => moveTo(state.index + steps);

// For a row that the list may not have.
export function open(row) {
  const index = state.rows.findIndex((each) => isSameRow(each, row));
  if (index >= 0) return moveTo(index);
  replaceList({ onward: [row] });
  listAround();
}

export function replaceRow(row) {
  state.rows = state.rows.map((each) => (isSameRow(each, row) ? row : each));
}

export function startRows() {
  on("filtered", () => listFrom(null));
  on("outside", () => loading.then(listAround));
  const place = storedPlace.get();
  return listFrom(place.file ? place : null);
}
