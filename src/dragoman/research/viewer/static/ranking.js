// The heads of all layers, ranked by where they look from one word.
const RANKED = 16;

// `key` is the index of the word to rank by, or -1 for each head's favourite.
function ranking(query, keys, key) {
  if (!query) {
    return [
      note("Point at a word on the left to see its weights, as the mean of the chosen heads. Click to keep it."),
      note("Click a head to see it alone, and with Shift to add or remove it."),
      note("By keyboard, the arrow keys move among the words, Enter keeps one, and Tab leads on to its ranking."),
    ];
  }
  const found = range(blocks().length).flatMap((layer) => allHeads().map((head) => {
    const weights = weightsOf(layer, [head], query, keys);
    // Many heads rest on special tokens when they find nothing, which would fill the list.
    const ordinary = weights.map((weight, j) => (keys[j].special ? -1 : weight));
    const at = key >= 0 ? key : ordinary.indexOf(Math.max(...ordinary));
    return { layer, head, word: keys[at]?.label ?? "", weight: weights[at] ?? 0 };
  }));
  const rows = found.sort((a, b) => b.weight - a.weight).slice(0, RANKED).map(({ layer, head, word, weight }) => {
    const onclick = () => {
      if (!query.pieces.includes(chosenPiece("query", querySide()))) choosePiece("query", querySide(), query.pieces[0]);
      update({ layer, heads: [head] });
    };
    const button = element("button", {
      id: `rank-${layer + 1}-${head + 1}`, class: "chip head", style: `background: ${headColour(head)}`,
      "aria-label": `Layer ${layer + 1}, head ${head + 1}`,
    }, head + 1);
    const isShown = layer === shownLayer() && state.heads.length === 1 && head === state.heads[0];
    return element("tr", { class: "link", onclick, ...current(isShown) },
      cell(layer + 1), cell(button), cell(word, { class: "word" }), cell(fixed(weight)));
  });
  return [
    heading(state.kind === "cross" ? `Where the decoder looks to produce “${query.label}”` : `Where “${query.label}” looks`),
    note(key < 0 ? "Each head's favourite word. Click a word on the right to rank by it." : "The heads that look most at the chosen word."),
    table(["Layer", "Head", "Word", "Weight"], rows, { id: "ranking" }),
  ];
}
