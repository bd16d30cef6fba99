// Swap. The translation becomes the text only if it is up to date, and the text it replaces is kept.
import { $, element } from "./dom.js";
import { setText } from "./draft.js";
import { choose, nameOf, targetsOf } from "./languages.js";
import { hasTranslation, on, state, translatedText } from "./state.js";
import { inTab } from "./stored.js";

const stored = inTab("earlier", []);
let earlier = stored.get(); // The latest first: {text, source, target}, and the translation that it `became`.

// After a Swap that changed only the languages: the text, and the direction `before` and `after`.
const turned = inTab("turned", {});

// What Swap would make of the languages. Before any is detected, the way back leads to English.
function reversed() {
  const source = $("to").value, own = targetsOf(source);
  const known = $("from").value === "auto" ? state.answer?.source : { code: $("from").value, name: nameOf($("from").value) };
  if (known && known.code !== source) return { source, target: known.code, name: known.name };
  const target = own.includes("en") ? "en" : own[0];
  return { source, target, name: target && nameOf(target) };
}

function showButton() {
  const { source, target, name } = reversed();
  $("swap").disabled = !targetsOf(source).includes(target);
  const missing = `from ${nameOf(source)}${name ? ` to ${name}` : ""}`;
  $("swap-why").textContent = $("swap").disabled ? `No swap: this server has no model ${missing}.` : "";
}

const present = () => ({ text: $("source").value, source: $("from").value, target: $("to").value });

function replaceText({ text, source, target }, kept) {
  earlier = earlier.filter((each) => each.text !== text && each.text !== kept?.text);
  if (kept?.text.trim() && kept.text !== text) earlier.unshift(kept);
  stored.set(earlier);
  showEarlier();
  setText(text);
  choose(source, target);
}

function showEarlier() {
  $("earlier").hidden = !earlier.length;
  $("earlier-texts").replaceChildren(...earlier.map(({ text, source, target }) => {
    const onclick = () => {
      replaceText({ text, source, target }, present());
      $("source").focus();
    };
    return element("li", {}, element("button", { onclick, dir: "auto", title: "Bring this text back" }, text.slice(0, 80)));
  }));
}

function turn(source, target) {
  const before = present();
  choose(source, target);
  turned.set({ before, after: present() });
}

function swap() {
  const { before, after } = turned.get();
  turned.set({});
  // What was translated since then had the wrong languages, however long ago that Swap was.
  if (JSON.stringify(after) === JSON.stringify(present())) return choose(before.source, before.target);
  const { source, target } = reversed(), [last] = earlier;
  // Straight back, it gives the text as it was written, and not a translation's translation.
  const isBack = last?.became === $("source").value && last.target === $("from").value;
  const text = translatedText();
  if (isBack && [source, "auto"].includes(last.source)) replaceText({ text: last.text, source, target }, null);
  else if (!hasTranslation()) turn(source, target);
  else if (state.answer.seeming) choose(source, target);
  else replaceText({ text, source, target }, { ...present(), became: text });
}

export function startSwap() {
  $("swap").onclick = swap;
  on("chosen answer", showButton);
  showButton();
  showEarlier();
}
