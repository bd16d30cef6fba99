// Puts texts on the page, each in its own language and direction.
import { element } from "../../web/static/dom.js";
import { sentence } from "../../web/static/wording.js";
import { languageOf, state } from "./state.js";

const LETTERS = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc]+";
const RIGHT_TO_LEFT = new RegExp(`(${LETTERS}(?:[ \\u200c]+${LETTERS})*)`);

// A row that was stored may be in a language that this review leaves out.
const written = (text, { lang, dir } = { lang: "", dir: "auto" }, className) =>
  element("span", { className, lang, dir }, text);

export const sourceText = (text) => written(text, state.project.source, "text source");

export const targetText = (row, text) => written(text, languageOf(row), "text");

// An English message may quote right-to-left words, which would draw its punctuation to them.
export const message = (text) =>
  sentence(text).split(RIGHT_TO_LEFT).map((piece, at) => (at % 2 ? element("bdi", {}, piece) : piece));

export const badge = (kind) => element("span", { className: `badge ${kind}` }, kind);
