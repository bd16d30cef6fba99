// The alternatives that were chosen. They outlast edits to other sentences, and a reload.
import { inTab } from "./stored.js";

const MOST = 200;
const stored = inTab("rewordings", []);
const chosen = new Map(stored.get());

// With another form of address or other terms, the sentence is translated anew.
const keyOf = ({ source, target }, { formality, glossaries }, part) =>
  JSON.stringify([source.code, target, formality, glossaries[target] ?? [], part.source.join("")]);

export function remember(answer, choices, part) {
  chosen.set(keyOf(answer, choices, part), part);
  stored.set([...chosen].slice(-MOST));
}

export const reworded = (answer, choices) => ({
  ...answer,
  parts: answer.parts.map((part) => (answer.hasWords && chosen.get(keyOf(answer, choices, part))) || part),
});
