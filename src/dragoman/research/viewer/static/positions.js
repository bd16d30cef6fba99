// The positional encoding, or the bias by distance, on labelled axes.
const MOST_TICKS = 7;

// Round numbers among the `count` that begin with `first`, each with its place from 0 to 1.
function ticks(first, count) {
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((n) => count / n <= MOST_TICKS) ?? 1000;
  return range(count).filter((i) => (first + i) % step === 0).map((i) => [first + i, (i + 0.5) / count]);
}

function withAxes(map, rowTitle, rowLabels, columnTitle, columnTicks) {
  const marks = columnTicks.map(([value, place]) => element("span", { style: `left: ${100 * place}%` }, fixed(value, 0)));
  return element("div", { class: "axes" },
    element("div", { class: "y-title" }, rowTitle),
    element("div", { class: "y-ticks" }, ...rowLabels), map,
    element("div", { class: "x-ticks" }, ...marks),
    element("div", { class: "x-title" }, columnTitle));
}

function biasPlot(rows, most) {
  const first = (1 - rows[0].length) / 2;
  const map = cells(rows, most, "Bias by head and distance", (head, j) => `Head ${head + 1}, distance ${fixed(first + j, 0)}`);
  const labels = rows.map((_, head) => element("div", current(state.heads.length < rows.length && state.heads.includes(head)), head + 1));
  return withAxes(map, "Head", labels, "Distance from query to key, in pieces", ticks(first, rows[0].length));
}

function encodingPlot(rows, most, side) {
  const map = cells(rows, most, "Encoding by position and dimension", (i, j) => `Position ${i} (“${side.pieces[i]}”), dimension ${j}`);
  const labels = side.pieces.map((piece, i) =>
    element("div", current(i === chosenPiece("query", side)), label({ label: piece }), element("span", {}, i)));
  return withAxes(map, "Position", labels, "Dimension", ticks(0, rows[0].length));
}

function positionsView() {
  const relative = data.spec.positions === "relative";
  const plots = Object.entries(data.positions).flatMap(([stack, tensor]) => {
    const rows = rowsOf(tensor), most = largest(rows);
    return [
      heading(`The ${stack}`),
      note(`Blue is above zero, and orange below, in full at ±${fixed(most, 2)}.`),
      relative ? biasPlot(rows, most) : encodingPlot(rows, most, SIDES[stack][0]),
    ];
  });
  const what = relative
    ? "This model adds nothing to its words. Each head adds a learned number to its scores, by the distance from query to key."
    : `Each row is the ${data.spec.positions === "learned" ? "learned vector" : "vector of sines and cosines"} that is added to the piece at that position.`;
  return [note(what), ...plots, readout()];
}
