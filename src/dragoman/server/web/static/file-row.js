// Draws one document's line in the list. It never takes the focus.
import { downloadAddress, element, linkButton } from "./dom.js";
import { directionFrom, nameOf, sourcesFor, unserved } from "./languages.js";
import { complain, withdraw } from "./notices.js";
import { openPanel } from "./panel.js";
import { closed, counted, matched, needingALook, sentence } from "./wording.js";

const ENCODINGS = {
  "windows-1252": "Western European", "windows-1250": "Central European", "windows-1251": "Cyrillic",
  "windows-1253": "Greek", "windows-1254": "Turkish", "windows-1255": "Hebrew", "windows-1256": "Arabic",
  "shift_jis": "Japanese", "gbk": "Simplified Chinese", "big5": "Traditional Chinese", "euc-kr": "Korean",
  "utf-16le": "UTF-16",
};

const note = (text, isError = false) => element("p", { className: isError ? "note error" : "note" }, text);
const actions = (...nodes) => element("p", { className: "actions" }, ...nodes);

// Why there is no translation to rely on, with the file's name. Null while all is well.
export function problemOf({ name, status, choices }) {
  if (status.seeming) return `${name} seems to be in ${status.seeming.name}, but was translated as ${status.source.name}.`;
  if (status.state === "empty") return `${name} has nothing to translate.`;
  if (status.state === "unserved") return unserved(name, status.source, choices.target);
  if (status.state !== "failed") return null;
  // The server's own messages begin with the name, and a refusal gets a capital there.
  const isNamed = status.error.toLowerCase().startsWith(name.toLowerCase());
  return closed(isNamed ? name + status.error.slice(name.length) : `${name}: ${status.error}`);
}

function remedies(upload, retry) {
  const { file, ticket, status, choices } = upload;
  if (status.state === "empty" || !(file || ticket)) return [];
  if (status.seeming) {
    const way = file && directionFrom(status.seeming.code, choices);
    return way ? [linkButton(`Translate it from ${status.seeming.name}`, () => retry(way))] : [];
  }
  if (status.state === "unserved") {
    return sourcesFor(choices.target).map(({ code, name }) => linkButton(`Take it as ${name}`, () => retry({ source: code })));
  }
  if (!/\bencoding\b/.test(status.error.slice(upload.name.length))) return [linkButton("Try again", () => retry())];
  const options = Object.entries(ENCODINGS).map(([label, name]) => new Option(`${name} (${label})`, label));
  const list = element("select", { ariaLabel: `The encoding of ${upload.name}` }, ...options);
  return [list, linkButton("Read it in this encoding", () => retry({ encoding: list.value }))];
}

async function showReport(upload, opener) {
  try {
    const html = await upload.report();
    withdraw(upload);
    openPanel({ kind: "report", title: `Review of ${upload.name}`, html, fileName: `${upload.status.name}.review.html`, opener });
  } catch (failure) {
    complain(`No report for ${upload.name}: ${failure.message}`, upload);
  }
}

function summary({ status: { source, pivot, segments, matches, doubtful }, choices, switched }) {
  const way = `${source.name}${source.isGuess ? " (a guess)" : ""} to ${nameOf(choices.target)}`;
  return [
    switched && `It is in ${source.name}, so another target was chosen.`,
    `${way}${pivot ? `, through ${nameOf(pivot)}` : ""}: ${counted(segments, "segment")}.`,
    matches && `It has ${matched(matches)}.`,
    doubtful && needingALook(doubtful, "segment"),
  ].filter(Boolean).join(" ");
}

function finished(upload) {
  const { name, data, warnings, moreWarnings } = upload.status;
  const download = element("a", { href: downloadAddress(data), download: name }, `Download ${name}`);
  const report = linkButton("Review report", () => showReport(upload, report));
  const more = moreWarnings ? [`and ${moreWarnings} more, which the report lists`] : [];
  return [note(summary(upload)), ...[...warnings, ...more].map((text) => note(sentence(text), true)), actions(download, report)];
}

export class FileRow {
  #body = element("div");
  #progress;
  #setback = note("", true);

  constructor(upload, { remove, retry }) {
    Object.assign(this, { upload, retry });
    this.#progress = element("progress", { ariaLabel: `Progress of ${upload.name}` });
    const name = element("b", { dir: "auto" }, upload.name);
    const button = linkButton("Remove", remove, { ariaLabel: `Remove ${upload.name}` });
    this.node = element("li", {}, element("div", { className: "name" }, name, button), this.#body);
  }

  draw() {
    const { upload } = this, problem = problemOf(upload);
    if (!upload.isRunning) {
      const trouble = problem ? [note(problem, true), actions(...remedies(upload, this.retry))] : [];
      return this.#body.replaceChildren(...trouble, ...(upload.status.state === "done" ? finished(upload) : []));
    }
    // These nodes stay, so that a screen reader is not told of them at each poll.
    if (!this.#progress.isConnected) this.#body.replaceChildren(this.#progress, this.#setback);
    const { progress, setback = "" } = upload.status;
    if (progress) this.#progress.value = progress;
    else this.#progress.removeAttribute("value");
    if (this.#setback.textContent !== setback) this.#setback.textContent = setback;
  }

  remove() {
    for (const link of this.node.querySelectorAll("a")) URL.revokeObjectURL(link.href);
    this.node.remove();
  }
}
