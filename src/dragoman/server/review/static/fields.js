// The sources of the row in hand, and the boxes in which its translations are typed.
import { $, element } from "../../web/static/dom.js";
import { languageOf } from "./state.js";
import { sourceText } from "./texts.js";

const LONG = 200; // Characters. A longer text gets smaller letters.
const boxes = () => [...$("fields").querySelectorAll("textarea")];
let last = null;

export const typedTexts = () => boxes().map((box) => box.value);

export const isBox = (node) => boxes().includes(node);

// Gives the number of the box that has the cursor, or last had it.
export const boxInUse = () => Math.max(boxes().indexOf(last), 0);

function fit(box) {
  const { scrollTop } = $("work");
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + 2}px`;
  $("work").scrollTop = scrollTop;
}

// The boxes are made anew, so that the browser's own undo never reaches into another row's text.
export function showFields(row, texts) {
  const { lang, dir, name } = languageOf(row) ?? { lang: "", dir: "auto", name: row.language };
  const fields = row.fields.map(({ plural, source }, at) => {
    const box = element("textarea", { lang, dir, rows: 2, value: texts[at] ?? "", readOnly: !row.isEditable });
    const shown = Object.assign(sourceText(source), { id: `source-${at}` });
    box.setAttribute("aria-label", plural ? `${name}, form “${plural}”` : name);
    box.setAttribute("aria-describedby", shown.id);
    const form = plural ? [element("span", { className: "note" }, `Form “${plural}”`)] : [];
    return element("div", { className: source.length > LONG ? "field long" : "field" }, ...form, shown, box);
  });
  $("fields").replaceChildren(...fields);
  boxes().forEach(fit);
}

export function focusBox(at = boxInUse()) {
  const shown = $("editor").hidden ? $("end") : (boxes()[at] ?? $("editor"));
  shown.focus();
}

// It goes in as if it were typed, so the browser's own undo takes it back.
export function replaceText(text) {
  const box = boxes()[boxInUse()];
  if (!box || box.readOnly) return;
  box.focus();
  box.select();
  if (document.execCommand("insertText", false, text) && box.value === text) return;
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

export function startFields() {
  $("fields").addEventListener("focusin", (event) => (last = event.target));
  $("fields").addEventListener("input", (event) => fit(event.target));
  addEventListener("resize", () => boxes().forEach(fit));
}
