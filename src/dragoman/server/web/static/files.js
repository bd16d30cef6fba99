// The list of documents, and the ways into it: a drop, or the browser's dialogue.
import { $, isInView } from "./dom.js";
import { FileRow, problemOf } from "./file-row.js";
import { complain } from "./notices.js";
import { inTab } from "./stored.js";
import { choices } from "./translation.js";
import { Upload } from "./upload.js";

const stored = inTab("files", []);
const rows = new Map(); // By upload.
const early = []; // Files that were dropped before the server had answered.
let sending = null;
let queue = Promise.resolve();

// One at a time, so that many files neither flood the server nor all sit in memory.
function turn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

const keep = () => stored.set([...rows.keys()].filter((upload) => upload.ticket));

// A file goes into the language that the list shows, and with only those instructions that are on show.
const presentChoices = () => ({ ...choices(), target: $("to").value, ...($("instructing").hidden && { instructions: "" }) });

function changed(upload) {
  const row = rows.get(upload), problem = problemOf(upload);
  if (!row) return;
  row.draw();
  keep();
  if (problem && !isInView(row.node)) complain(problem);
}

function add(given) {
  const upload = new Upload(given, changed);
  const remove = () => {
    upload.cancel();
    rows.get(upload).remove();
    rows.delete(upload);
    keep();
    $("choose").focus({ preventScroll: true });
  };
  // The advice may have been to choose other languages.
  const retry = ({ encoding = upload.encoding, ...changes } = {}) => {
    if (!upload.ticket) Object.assign(upload, { encoding, switched: false, choices: { ...presentChoices(), ...changes } });
    upload.start(sending);
  };
  const row = new FileRow(upload, { remove, retry });
  rows.set(upload, row);
  $("files").append(row.node);
  upload.start(sending);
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
  $("choose").disabled = false;
  $("choose").onclick = () => $("file").click();
  $("file").onchange = () => {
    take([...$("file").files]);
    $("file").value = "";
  };
  for (const kept of stored.get()) add(kept);
  take(early);
}
