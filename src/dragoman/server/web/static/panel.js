// Shows a whole page that the server made: the attention viewer, or a review report.
import { $, downloadAddress, element } from "./dom.js";

let shown = null;

export function closePanel(kind = shown?.kind) {
  if (!shown || kind !== shown.kind) return;
  if ($("panel").contains(document.activeElement)) shown.opener.focus();
  URL.revokeObjectURL($("panel-save").href);
  $("panel-frame").replaceChildren();
  $("panel").hidden = true;
  shown = null;
}

// The frame has no origin, so it cannot reach the key. Only the viewer may run a script.
export function openPanel({ kind, title, html, fileName, opener }) {
  closePanel();
  shown = { kind, opener };
  $("panel-title").textContent = title;
  Object.assign($("panel-save"), { href: downloadAddress(html), download: fileName });
  $("panel").hidden = false;
  // A frame that is used again adds an entry to the history, and may stay blank once it was hidden.
  const sandbox = kind === "viewer" ? "allow-scripts" : "";
  $("panel-frame").append(element("iframe", { id: kind, title, sandbox, srcdoc: html }));
  if (document.activeElement !== $("source")) $("panel").focus({ preventScroll: true });
  $("panel").scrollIntoView({ block: "nearest" });
}

export function startPanel() {
  $("panel-close").onclick = () => closePanel();
}
