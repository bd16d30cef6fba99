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
  const frame = element("iframe", { id: kind, title, sandbox, srcdoc: html });
  $("panel-frame").append(frame);
  if (document.activeElement !== $("source")) $("panel").focus({ preventScroll: true });
  $("panel").scrollIntoView({ block: "nearest" });
  return frame;
}

export function startPanel() {
  $("panel-close").onclick = () => closePanel();
  addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && closePanel());
  // An error sticks to the top of the window, and the panel's buttons have to stay below it.
  new ResizeObserver(([{ target }]) => {
    const height = target.querySelector(".error") ? target.offsetHeight + 16 : 0;
    document.documentElement.style.setProperty("--errors", `${height}px`);
  }).observe($("notices"));
}
