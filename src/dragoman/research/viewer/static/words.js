// Lists of pieces: the neighbours in the embedding, and the most probable at each output step.
function chips(scored, digits) {
  return element("td", { class: "chips" }, ...scored.map(([piece, score]) =>
    element("span", { class: "chip", style: `background: rgb(50 120 235 / ${0.08 + 0.5 * Math.max(0, score)})` },
      element("bdi", {}, piece), element("small", {}, fixed(score, digits)))));
}

function neighbourTable(side, neighbours) {
  const chosen = side.word_of[chosenPiece("query", side)];
  const rows = side.words.flatMap((word, i) =>
    side.special[i] ? [] : [element("tr", current(i === chosen), cell(word, { class: "word" }), chips(neighbours[i], 2))]);
  return table(["Word", "Nearest"], rows, { class: "ruled" });
}

function neighboursView() {
  return [
    note("The pieces nearest to each word in the embedding, by cosine. A word of several pieces stands at their mean. ▁ marks the start of a word."),
    heading("Source"), neighbourTable(source, data.neighbours.source),
    heading("Translation"), neighbourTable(inputs, data.neighbours.inputs),
  ];
}

function outputView() {
  const rows = data.steps.map(({ output, best }, step) => {
    const isCutOff = !data.ended && step === data.steps.length - 1;
    return element("tr", current(step === chosenPiece("query", outputs)),
      cell(step + 1), isCutOff ? cell(outputs.pieces[step], { class: "special" }) : chips([output], 3), chips(best, 3));
  });
  const why = data.spec.decoder_only ? "These numbers are from float32, and the model may have run with fewer bits" : "Search looks ahead";
  return [
    note(data.is_generated
      ? `${why}, so the piece that was written is not always the most probable one.`
      : "The model did not choose these pieces. Each step shows what it would expect after the given ones before it."),
    table(["Step", data.is_generated ? "Written" : "Given", "Most probable"], rows, { class: "ruled", id: "output" }),
  ];
}
