// Lists of pieces: the neighbours in the embedding, and the most probable at each output step.
function chips(scored, digits) {
  return scored.map(([label, score]) =>
    element("span", { class: "chip", style: `background: rgb(50 120 235 / ${0.08 + 0.5 * Math.max(0, score)})` },
      element("bdi", {}, label), element("small", {}, fixed(score, digits))));
}

function showNeighbours() {
  const list = (side) => table([], side.words.flatMap((word, i) =>
    side.special[i] ? [] : [element("tr", {}, cell(word), element("td", {}, ...chips(side.neighbours[i], 2)))]), { class: "ruled" });
  byId("view").replaceChildren(
    note("The pieces nearest to each word in the embedding, by cosine. A word of several pieces stands at their mean. ▁ marks the start of a word."),
    heading("Source"), list(source), heading("Translation"), list(target));
}

function showOutput() {
  const rows = data.steps.map(({ written, best }, step) =>
    element("tr", {}, cell(step + 1), cell(...chips([written], 3)), element("td", {}, ...chips(best, 3))));
  byId("view").replaceChildren(
    note("Search looks ahead, so the piece that was written is not always the most probable one."),
    table(["Step", "Written", "Most probable"], rows, { class: "ruled", id: "output" }));
}
