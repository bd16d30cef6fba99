// One head for one piece, step by step, with the real numbers.
// What follows from numbers that are shown is worked out from those, so it adds up to the last digit.
const VECTOR_DIGITS = 3;
const rounded = (x) => Number(x.toFixed(4));
const scoreDivisor = () => (data.spec.scale_attention === false ? 1 : data.spec.score_divisor ?? data.spec.d_k);

function strip(name, values, most = largest([values])) {
  return cells([values], most, name, (_, j) => `${name}, dimension ${j}`, VECTOR_DIGITS);
}

function vector(name, values) {
  const first = Array.from(values.subarray(0, 6), (x) => fixed(x, VECTOR_DIGITS)).join("  ");
  return element("div", { class: "vector" },
    element("div", {}, `${name} `, element("code", {}, `${values.length} values: ${first} …`)), strip(name, values));
}

function softmax(scores) {
  const most = Math.max(...scores), powers = scores.map((x) => Math.exp(x - most));
  const sum = powers.reduce((a, b) => a + b);
  return powers.map((x) => x / sum);
}

// For the piece `i`. `k` and `v` have the head's row for each key, but for those that are sums.
function scoreTable(block, head, i, k, v) {
  const { spec } = data, keys = keySide().pieces, [mostK, mostV] = [k, v].map(largest);
  const scores = rowsOf(block.inner.scores)[head * querySide().pieces.length + i];
  const scaled = scores.map((x) => rounded(x / Math.sqrt(scoreDivisor())));
  const byDistance = spec.positions === "relative" && state.kind !== "cross" && rowsOf(data.positions[state.kind])[head];
  const bias = byDistance && scores.map((_, j) => byDistance[j - i + keys.length - 1]);
  const isMasked = (j) => (block.inner.seen ? !rowsOf(block.inner.seen)[i][j] : state.kind === "decoder" && j > i);
  const weights = softmax(scaled.map((x, j) => (isMasked(j) ? -Infinity : x + (bias ? bias[j] : 0))));

  const rows = keys.map((piece, j) => element("tr", current(j === chosenPiece("key", keySide())),
    element("th", { scope: "row", class: "word" }, piece),
    cell(k[j] ? strip(`Key of “${piece}”`, k[j], mostK) : ""),
    ...[scores, scaled, bias].filter(Boolean).map((column) =>
      cell(isMasked(j) ? "masked" : column === scores && !k[j] ? "" : fixed(column[j]), { class: "number" })),
    cell(fixed(weights[j]), { class: "number", style: `background: rgb(50 120 235 / ${0.6 * weights[j]})` }),
    cell(v[j] ? strip(`Value of “${piece}”`, v[j], mostV) : "")));
  const names = ["Piece", "Key k", "q · k", "Scaled", ...(bias ? ["Position bias"] : []), "Softmax", "Value v"];
  return scrolling("Scores", table(names, rows, { id: "scores" }), "scores-frame");
}

// The chosen piece, or else the first of the text itself.
function followedPiece(side) {
  const chosen = chosenPiece("query", side);
  return chosen >= 0 ? chosen : Math.max(0, side.word_of.findIndex((word) => !side.special[word]));
}

function piecePicker(side, i) {
  const onchange = ({ target }) => {
    choosePiece("query", side, +target.value);
    update({});
  };
  const picker = element("select", { id: "piece", onchange }, ...side.pieces.map((piece, n) => element("option", { value: n }, piece)));
  picker.value = i;
  return element("label", {}, state.kind === "cross" ? "Follow the step that produces " : "Follow the piece ", picker);
}

function encoderDecoderWords() {
  const { spec } = data, isBiased = spec.positions === "relative" && state.kind !== "cross";
  return {
    query: "q = x W^Q",
    scores: [
      spec.scale_attention ? `Scores are divided by √d_k = √${spec.d_k}.` : "This model does not scale its scores.",
      isBiased && "The softmax is of each score plus its position bias.",
    ],
    isPreNorm: spec.norm_position === "pre",
    feedForward: state.kind === "decoder" && "This comes after the layer's cross-attention.",
    activation: `${spec.activation}(x W_1)${spec.gated ? ", times the gate" : ""}`,
  };
}

function decoderOnlyWords(head) {
  const { spec } = data, { window } = spec.layers[shownLayer()];
  const group = spec.heads / spec.kv_heads, first = head - (head % group) + 1;
  const turned = { none: "rotated", before: "normalised and then rotated", after: "rotated and then normalised" }[spec.head_norm];
  return {
    query: `q = x W^Q, ${turned}`,
    scores: [
      `Queries and keys are ${turned}. The angle of the rotation is set by the piece's position.`,
      group > 1 && `Heads ${first} to ${first + group - 1} share these keys and values.`,
      window && `In this layer a piece sees only the last ${window} pieces, itself included.`,
      `Scores are divided by √${scoreDivisor()}.`,
      "A row without a key is a sum of other tokens. Its scaled score is log Σ exp of theirs, and their values count in step 3.",
    ],
    isPreNorm: true,
    activation: `${spec.activation}(x W_gate), times x W_up`,
  };
}

function stepsView() {
  const block = blocks()[shownLayer()], { spec } = data, [head] = state.heads, i = followedPiece(querySide());
  if (!block.inner) return missingLayer(shownLayer());
  const whole = (name) => rowsOf(block.inner[name])[i];
  const widthOf = (name) => (name === "q" || name === "k" ? spec.d_k : spec.d_v ?? spec.d_k);
  const ofHead = (name) => rowsOf(block.inner[name]).map((row) => row.subarray(head * widthOf(name), (head + 1) * widthOf(name)));
  const [input, output] = [whole("input"), whole("output")], added = block.inner.added ? whole("added") : output;
  const words = spec.decoder_only ? decoderOnlyWords(head) : encoderDecoderWords();
  return [
    piecePicker(querySide(), i),
    heading("1. Its query"), vector(words.query, ofHead("q")[i]),
    heading("2. Score each key, scale, and take the softmax"),
    note(words.scores.filter(Boolean).join(" ")),
    scoreTable(block, head, i, ofHead("k"), ofHead("v")),
    heading("3. Sum the values by those weights"), vector(`Head ${head + 1}`, ofHead("joined")[i]),
    heading("4. Join the heads, and project them"), vector("All heads", whole("joined")), vector("Times W^O", output),
    ...(block.inner.added ? [vector("Normalised, as it is added", added)] : []),
    heading("5. Add the residual, and normalise"),
    note(words.isPreNorm
      ? "In this model the sum goes on as it is, and only the next sublayer reads the norm."
      : "The norm goes on to the next sublayer."),
    vector("The sublayer's input", input), vector("The sum", input.map((x, d) => x + added[d])), vector("Its norm", whole("norm")),
    heading("6. The layer's feed-forward activation"),
    ...(words.feedForward ? [note(words.feedForward)] : []),
    vector(words.activation, whole("activation")),
    readout(),
  ];
}
