// Sends saves and undos in order, while the person goes on. A refusal leaves the text unsaved.
import { complain, say } from "../../web/static/notices.js";
import { inTab } from "../../web/static/stored.js";
import { counted } from "../../web/static/wording.js";
import { open, replaceRow } from "./rows.js";
import { persist } from "./server.js";
import { areSame, emit, isSameRow, placeOf, textsOf, titleOf } from "./state.js";
import { keep, noteConflict, unsavedOf } from "./unsaved.js";

const MOST_STEPS = 100;
const HAS_FINDINGS = "It has findings. Correct the text, or press Enter to save it and dismiss them.";
const UNDONE = "The save is undone. Your text is still here, to correct or to discard.";
const storedSteps = inTab("review-steps", []);
// A job has a `ticket`, a `row` and `texts`. The first job is the one that is being sent.
const jobs = [];
// The saves that can be undone, the latest last. They may still be among the jobs.
let steps = storedSteps.get();

const shortened = (text) => (text.length > 50 ? `${text.slice(0, 50)}…` : text);

export const isQueued = (row) => jobs.some((job) => isSameRow(job.row, row));

function setSteps(all) {
  steps = all.slice(-MOST_STEPS);
  storedSteps.set(steps);
}

function enqueue(job) {
  jobs.push(job);
  const { row, texts } = unsavedOf(job.row) ?? job;
  keep(row, { row: job.isUndo ? row : job.row, texts: job.isUndo ? texts : job.texts });
  if (jobs.length === 1) work();
}

// `dismissed` are the findings that the person has seen.
export function save(row, texts, dismissed) {
  const last = jobs.findLast((job) => isSameRow(job.row, row));
  if (last && !last.isUndo && areSame([last.texts, last.dismissed], [texts, dismissed])) return;
  const job = { ticket: crypto.randomUUID(), row, texts, dismissed };
  setSteps([...steps, job]);
  enqueue(job);
}

export function undo() {
  const step = steps.at(-1);
  if (!step) return say("status", "There is no save to undo.");
  setSteps(steps.slice(0, -1));
  if (jobs.indexOf(step) > 0) {
    jobs.splice(jobs.indexOf(step), 1);
    forgetIfSame(step.row, textsOf(step.row));
  } else {
    enqueue({ ...step, isUndo: true });
  }
  open(step.row);
}

async function work() {
  while (jobs.length) {
    const [job] = jobs;
    const answer = await send(job).catch((failure) => ({ outcome: "failed", cause: failure.message }));
    jobs.shift();
    if (answer.row) replaceRow(answer.row);
    if (["saved", "undone"].includes(answer.outcome)) written(job, answer.row);
    else refused(job, answer);
    emit("changed");
  }
}

function send({ ticket, row, texts, dismissed, isUndo }) {
  say("status", `Saving ${counted(jobs.length, "text")}…`);
  const onSetback = (message, retry) => say("status", message, { isError: true, actions: [["Try now", retry]] });
  if (isUndo) return persist("api/undo", { ticket }, onSetback);
  return persist("api/save", { ticket, row: placeOf(row), version: row.version, texts, dismissed }, onSetback);
}

function forgetIfSame(row, texts) {
  if (!isQueued(row) && areSame(unsavedOf(row)?.texts, texts)) keep(row);
}

// `row` is as the file has it now. It is null if the source has just lost it.
function written(job, row) {
  const before = job.row;
  if (row) {
    // What was typed or sent since stands on our own change, and so is no conflict with it.
    const follows = (other) => isSameRow(other.row, row) && other.row.version === before.version;
    for (const other of [...jobs, ...steps].filter(follows)) other.row = row;
    setSteps(steps);
    const record = unsavedOf(row);
    if (record && follows(record)) keep(row, { ...record, row, cause: job.isUndo ? UNDONE : "" });
  }
  forgetIfSame(before, job.isUndo && row ? textsOf(row) : job.texts);
  say("status", `${job.isUndo ? "Undone" : "Saved"}: ${shortened(titleOf(before))}`);
  emit("written");
}

function refused(job, { outcome, row, findings, cause }) {
  say("status", "");
  if (job.isUndo) {
    forgetIfSame(job.row, textsOf(job.row));
    return complain(cause);
  }
  // There is nothing to undo, even if that was asked for meanwhile.
  setSteps(steps.filter((step) => step.ticket !== job.ticket));
  const undoing = jobs.findIndex((other) => other.ticket === job.ticket);
  if (undoing >= 0) jobs.splice(undoing, 1);
  const record = unsavedOf(job.row) ?? { row: job.row, texts: job.texts };
  const isCurrent = outcome === "findings" && areSame(record.texts, job.texts);
  keep(job.row, { ...record, ...(isCurrent ? { findings, cause: HAS_FINDINGS } : { cause }) });
  if (outcome === "conflict" && row) noteConflict(row);
}

export function startSaving() {
  addEventListener("beforeunload", (event) => jobs.length && event.preventDefault());
}
