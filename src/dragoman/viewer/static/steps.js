// One head for one piece, step by step, with the real numbers.
function vector(name, values) {
  const first = Array.from(values.subarray(0, 6), (x) => fixed(x, 3)).join("  ");
  return element("div", { class: "vector" },
    element("div", {}, `${name} `, element("code", {}, `${values.length} values: ${first} …`)),
    cells([values], largest([values]), "100%", "18px", (_, j) => `${name}, dimension ${j}`));
}

function showSteps() {
  const block = blocks()[state.layer], spec = data.spec, [head] = state.heads;
  if (!block.inner) {
    return byId("view").replaceChildren(note(
      `To keep this page small, it holds the inner values of layer ${data.first.layer + 1} alone. For this layer's, make it again with --layer ${state.layer + 1}.`));
  }
  const queries = querySide().pieces, keys = keySide().pieces, i = Math.min(state.piece, queries.length - 1);
  const whole = (name) => rowsOf(block.inner[name])[i];
  const ofHead = (name) => rowsOf(block.inner[name]).map((row) => row.subarray(head * spec.d_k, (head + 1) * spec.d_k));
  const q = ofHead("q")[i], k = ofHead("k"), v = ofHead("v"), [mostK, mostV] = [k, v].map(largest);
  const weights = rowsOf(block.weights)[head * queries.length + i];
  const scale = spec.scale_attention ? spec.d_k ** -0.5 : 1;
  const bias = spec.positions === "relative" && state.kind !== "cross" && rowsOf(data.positions[state.kind])[head];

  const rows = keys.map((label, j) => {
    const score = q.reduce((sum, x, d) => sum + x * k[j][d], 0), masked = state.kind === "decoder" && j > i;
    const strip = (values, most, name) => cell(cells([values], most, "190px", "14px", (_, d) => `${name} of “${label}”, dimension ${d}`));
    const numbers = [score, score * scale, ...(bias ? [bias[j - i + keys.length - 1]] : [])];
    const shade = `background: rgb(50 120 235 / ${0.7 * weights[j]})`;
    return element("tr", {}, cell(label), strip(k[j], mostK, "Key"),
      ...numbers.map((x) => cell(masked ? "masked" : fixed(x, 3), { class: "number" })),
      cell(fixed(weights[j]), { class: "number", style: shade }), strip(v[j], mostV, "Value"));
  });
  const picker = element("select", { id: "piece", onchange: () => update({ piece: +picker.value }) },
    ...queries.map((label, n) => element("option", { value: n }, label)));
  picker.value = i;
  const pre = spec.norm_position === "pre";
  byId("view").replaceChildren(
    element("label", {}, "Follow the piece ", picker),
    heading("1. Its query"), vector("q = x W^Q", q),
    heading("2. Score each key, scale, and take the softmax"),
    note(spec.scale_attention ? `Scores are divided by √d_k = ${fixed(1 / scale, 2)}.` : "This model does not scale its scores."),
    table(["Piece", "Key k", "q · k", "Scaled", ...(bias ? ["+ position bias"] : []), "Softmax", "Value v"], rows, { id: "scores" }),
    heading("3. Sum the values by those weights"), vector(`Head ${head + 1}`, ofHead("joined")[i]),
    heading("4. Join the heads, and project them"), vector("All heads", whole("joined")), vector("Times W^O", whole("output")),
    heading("5. Add the residual, and normalise"),
    note(pre ? "In this model the sum goes on as it is, and only the next sublayer reads the norm." : "The norm goes on to the next sublayer."),
    vector("The sublayer's input", whole("input")), vector("The sum", whole("residual")), vector("Its norm", whole("norm")),
    heading("6. The layer's feed-forward activation"),
    ...(state.kind === "decoder" ? [note("This comes after the layer's cross-attention.")] : []),
    vector(`${spec.activation}(x W_1)${spec.gated ? ", times the gate" : ""}`, whole("activation")),
    readout());
}
