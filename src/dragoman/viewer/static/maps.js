// Every layer and head as a heat map, and the positional encoding.
function showMaps() {
  const queries = units(querySide()), keys = units(keySide());
  const width = Math.max(72, Math.min(130, (byId("view").clientWidth - 70) / headCount() - 8));
  const height = Math.min(2, Math.max(0.5, queries.length / keys.length)) * width;
  const rows = range(blocks().length).map((layer) => {
    const maps = range(headCount()).map((head) => {
      const name = `Layer ${layer + 1}, head ${head + 1}`;
      const map = cells(queries.map((query) => weightsOf(layer, head, query, keys)), 1, `${width}px`, `${height}px`,
        (i, j) => `${name}, from “${queries[i].label}” to “${keys[j].label}”`);
      const onclick = () => update({ view: "lines", layer, heads: new Set([head]) });
      return cell(element("button", { onclick, "aria-label": name }, map));
    });
    return element("tr", {}, element("th", {}, `Layer ${layer + 1}`), ...maps);
  });
  byId("view").replaceChildren(
    note("Each row of a map is a word that looks, and each column one that is looked at. Point to read a weight, and click to open the head."),
    table(["", ...range(headCount()).map((head) => `Head ${head + 1}`)], rows, { class: "grid" }),
    readout());
}

function showPositions() {
  const relative = data.spec.positions === "relative";
  const parts = Object.entries(data.positions).flatMap(([stack, tensor]) => {
    const rows = rowsOf(tensor), side = stack === "encoder" ? source : target;
    const describe = relative
      ? (head, j) => `Head ${head + 1}, distance ${j - side.pieces.length + 1}`
      : (i, j) => `Position ${i} (“${side.pieces[i]}”), dimension ${j}`;
    const height = `${Math.min(400, rows.length * 18)}px`;
    return [heading(`The ${stack}`), cells(rows, largest(rows), "100%", height, describe)];
  });
  const what = relative
    ? "This model adds nothing to its words. Each head (a row) adds a learned number to its scores, by the distance from query to key (the columns, with 0 in the middle)."
    : `Each row is the ${data.spec.positions === "learned" ? "learned vector" : "vector of sines and cosines"} that is added to the word at that position.`;
  byId("view").replaceChildren(note(`${what} Blue is above zero, and orange below.`), ...parts, readout());
}
