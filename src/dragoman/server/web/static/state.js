// What the modules share, and the events by which they hear of each other.
//
// An answer has `source` ({code, name, isGuess}), `target`, `pivot` and `parts`. A part is a sentence
// or the gap between two. Its `source` and `text` are pieces, of which every second one is a word.
// `hasWords` says whether its model can tell of single words: their links and their alternatives.
// `seeming` is the language that the text seems to be in, if another one was chosen.

export const state = {
  answer: null, // The last one. It stays on show until the next.
  isFresh: false, // Whether it is for the text and the choices as they stand.
  sentence: null, // The index of the part that was last pointed at.
};

// "typed": the text, the instructions or the key was edited. "keyed": it was the key.
// "chosen": a language or another choice has changed.
// "stale": the answer no longer fits. "answer": `state.answer` has changed, or is fresh again.
export { emit, on } from "./events.js";

export const translatedText = () => state.answer?.parts.flatMap((part) => part.text).join("") ?? "";

export const hasTranslation = () => state.isFresh && Boolean(state.answer?.target);

export const hasWords = () => hasTranslation() && state.answer.hasWords;

// The parameters that name one sentence of the answer.
export const pairOf = (part) => ({
  q: part.source.join(""),
  translation: part.text.join(""),
  source: state.answer.source.code,
  target: state.answer.target,
});
