// The chosen heads as a heat map with its words, and every layer and head as a small one.
function heatMap(layer, heads, queries, keys) {
  const numbers = heads.map((head) => head + 1).sort((a, b) => a - b).join(", ");
  const name = `Layer ${layer + 1}, ${heads.length > 1 ? "mean of heads" : "head"} ${numbers}`;
  const rows = queries.map((query) => weightsOf(layer, heads, query, keys));
  return [name, cells(rows, 1, name, (i, j) => `${name}, from “${queries[i].label}” to “${keys[j].label}”`)];
}

function labelledMap(queries, keys) {
  const [name, map] = heatMap(shownLayer(), state.heads, queries, keys);
  const labels = (id, role, side, shown) => {
    const chosen = chosenUnit(role, side, shown);
    return element("div", { id }, ...shown.map((unit, i) => element("div", current(i === chosen), label(unit))));
  };
  const grid = element("div", { id: "map", style: `--rows: ${queries.length}; --columns: ${Math.max(1, keys.length)}` },
    element("div", { class: "corner" }), labels("map-keys", "key", keySide(), keys),
    labels("map-queries", "query", querySide(), queries), map);
  return [heading(name), scrolling(name, grid, "map-frame")];
}

function smallMaps(layer, queries, keys) {
  const ratio = Math.min(2, Math.max(0.5, keys.length / queries.length || 1));
  const isShown = (head) => layer === shownLayer() && state.heads.includes(head);
  const buttons = allHeads().map((head) => {
    const [name, map] = heatMap(layer, [head], queries, keys);
    const onclick = (event) => {
      update({ layer, heads: [head] });
      if (event.detail) byId("view").scrollIntoView(); // By keyboard, the focus must stay in view.
    };
    map.style.aspectRatio = ratio;
    return element("button", { id: `map-${layer + 1}-${head + 1}`, onclick, "aria-label": name, "aria-pressed": isShown(head) },
      map, `Head ${head + 1}`);
  });
  const first = layer === shownLayer() ? state.heads[0] : 0;
  return [element("h3", {}, `Layer ${layer + 1}`), toolbar({ class: "maps", "aria-label": `Layer ${layer + 1}` }, buttons, first)];
}

function mapsView() {
  const queries = units(querySide()), keys = units(keySide());
  const row = state.kind === "cross" ? "the word that is being produced" : "a word that looks";
  return [
    ...labelledMap(queries, keys),
    note(`Each row is ${row}, and each column a word that is looked at. Point or tap to read a weight.`),
    heading("Every head"),
    note("Choose one to see it above, with its words."),
    ...range(blocks().length).flatMap((layer) => smallMaps(layer, queries, keys)),
    readout(),
  ];
}
