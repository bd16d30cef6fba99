// The list of documents, and the ways into it: a drop, or the browser's dialogue.
import { $, isInView } from "./dom.js";
import { FileRow, problemOf } from "./file-row.js";
import { complain, withdraw } from "./notices.js";
import { on } from "./state.js";
import { inTab } from "./stored.js";
import { choices } from "./translation.js";
import { Upload } from "./upload.js";

const PAUSE = 400; // Milliseconds without a keystroke in the key.
const stored = inTab("files", []);
const storedBilingual = inTab("bilingual", false);
const rows = new Map(); // By upload.
const early = []; // Files that were dropped before the server had answered.
let sending = null;
let queue = Promise.resolve();
let keyTimer;
const keysTried = new WeakMap(); // By upload.

// One at a time, so that many files neither flood the server nor all sit in memory.
function turn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

const keep = () => stored.set([...rows.keys()].filter((upload) => upload.ticket));

// A file goes into the language that the list shows, and with only those instructions that are on show.
const presentChoices = () => ({
  ...choices(),
  target: $("to").value,
  bilingual: $("bilingual").checked,
  ...($("instructing").hidden && { instructions: "" }),
});

function start(upload) {
  keysTried.set(upload, $("key").value);
  upload.start(sending);
}

// A refusal of an old key may arrive after the new one was typed, so both call this.
function retryWithKey() {
  clearTimeout(keyTimer);
  keyTimer = setTimeout(() => {
    for (const upload of rows.keys()) {
      if (upload.status.needsKey && keysTried.get(upload) !== $("key").value) start(upload);
    }
  }, PAUSE);
}

function changed(upload) {
  const row = rows.get(upload), problem = problemOf(upload);
  if (!row) return;
  row.draw();
  keep();
  if (!problem) withdraw(upload);
  else if (!isInView(row.node)) complain(problem, upload);
  if (upload.status.needsKey) retryWithKey();
}

function add(given) {
  const upload = new Upload(given, changed);
  const remove = () => {
    upload.cancel();
    rows.get(upload).remove();
    rows.delete(upload);
    withdraw(upload);
    keep();
    $("choose").focus({ preventScroll: true });
  };
  // The advice may have been to choose other languages.
  const retry = ({ encoding = upload.encoding, ...changes } = {}) => {
    if (changes.source) upload.release();
    if (!upload.ticket) Object.assign(upload, { encoding, switched: false, choices: { ...presentChoices(), ...changes } });
    start(upload);
  };
  const row = new FileRow(upload, { remove, retry });
  rows.set(upload, row);
  $("files").append(row.node);
  start(upload);
  return row;
}

function take(files) {
  if (!sending) return early.push(...files);
  const added = files.map((file) => add({ name: file.name, file, choices: presentChoices() }));
  added.at(-1)?.node.scrollIntoView({ block: "nearest" });
}

// From the start, since the browser would otherwise leave the page to show the file.
export function startDropping() {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("drop").classList.toggle("over", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    });
  }
}

export function startFiles(suffixes, maxUpload) {
  sending = { turn, maxUpload };
  $("file").accept = suffixes.join(",");
  $("recordings").hidden = !suffixes.includes(".mp3");
  $("choose").disabled = false;
  $("choose").onclick = () => $("file").click();
  $("file").onchange = () => {
    take([...$("file").files]);
    $("file").value = "";
  };
  $("bilingual").checked ||= storedBilingual.get();
  $("bilingual").onchange = () => storedBilingual.set($("bilingual").checked);
  on("keyed", retryWithKey);
  // A banner only stands in for a line that is out of view.
  addEventListener("scrollend", () => rows.forEach((row, upload) => problemOf(upload) && isInView(row.node) && withdraw(upload)));
  for (const kept of stored.get()) add(kept);
  take(early);
}
