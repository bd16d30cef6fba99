// Lines between words, with a colour for each head, and the heads ranked for a chosen word.
const ROW = 22;
const FAINTEST = 0.01;

function showLines() {
  const queries = units(querySide()), keys = units(keySide()), heads = [...state.heads];
  const canvas = element("canvas"), ranking = element("aside");
  const button = (unit, properties, ...more) =>
    element("button", properties, element("span", { class: unit.special ? "special" : "" }, unit.label), ...more);
  const choose = (name, index) => () => {
    state[name] = state[name] === index ? null : index;
    draw(state.query);
  };
  const left = queries.map((unit, i) =>
    button(unit, { onclick: choose("query", i), onmouseenter: () => draw(i), onfocus: () => draw(i) }));
  const right = keys.map((unit, j) => button(unit, { onclick: choose("key", j) }, element("output")));
  canvas.style.height = `${ROW * Math.max(queries.length, keys.length)}px`;

  function draw(chosen) {
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((n) => n * devicePixelRatio);
    const pen = canvas.getContext("2d"), mean = new Float32Array(keys.length);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineWidth = chosen === null ? 1.2 : 2.5;
    for (const i of chosen === null ? range(queries.length) : [chosen]) {
      heads.forEach((head, n) => {
        // The heads run side by side, so that none hides another.
        const shift = ROW / 2 + (n - (heads.length - 1) / 2) * Math.min(2.5, 14 / heads.length);
        pen.strokeStyle = headColour(head);
        weightsOf(state.layer, head, queries[i], keys).forEach((weight, j) => {
          mean[j] += weight / heads.length;
          if (weight < FAINTEST) return;
          pen.globalAlpha = Math.min(1, weight * (chosen === null ? 0.8 : 1.5));
          pen.beginPath();
          pen.moveTo(0, i * ROW + shift);
          pen.lineTo(canvas.clientWidth, j * ROW + shift);
          pen.stroke();
        });
      });
    }
    left.forEach((word, i) => word.setAttribute("aria-pressed", i === state.query));
    right.forEach((word, j) => {
      word.setAttribute("aria-pressed", j === state.key);
      word.lastChild.textContent = chosen === null ? "" : fixed(mean[j]);
    });
    ranking.replaceChildren(...rankedHeads(queries[chosen], keys));
  }

  const lines = element("div", { class: "lines" },
    element("div", { id: "queries", onmouseleave: () => draw(state.query) }, ...left),
    canvas, element("div", { id: "keys" }, ...right));
  byId("view").replaceChildren(element("div", { class: "split" }, lines, ranking));
  draw(state.query);
}

function rankedHeads(query, keys) {
  if (!query) {
    return [
      note("Point at a word on the left to see its weights, as the mean of the chosen heads. Click to keep it."),
      note("Click a head to see it alone, and with Shift to add or remove it."),
    ];
  }
  const found = range(blocks().length).flatMap((layer) => range(headCount()).map((head) => {
    const weights = weightsOf(layer, head, query, keys);
    // Many heads rest on special tokens when they find nothing, which would fill the list.
    const ordinary = weights.map((weight, j) => (keys[j].special ? -1 : weight));
    const key = state.key ?? ordinary.indexOf(Math.max(...ordinary));
    return { layer, head, key, weight: weights[key] ?? 0 };
  }));
  const rows = found.sort((a, b) => b.weight - a.weight).slice(0, 16).map(({ layer, head, key, weight }) => {
    const go = () => update({ layer, heads: new Set([head]), query: state.query ?? units(querySide()).findIndex((unit) => unit.pieces[0] === query.pieces[0]) });
    const chip = element("span", { class: "chip", style: `background: ${headColour(head)}; color: #fff` }, head + 1);
    return element("tr", { class: "link", tabindex: 0, onclick: go, onkeydown: (event) => event.key === "Enter" && go() },
      cell(layer + 1), cell(chip), cell(keys[key]?.label ?? ""), cell(fixed(weight)));
  });
  return [
    heading(`Where “${query.label}” looks`),
    note(state.key === null ? "Each head's favourite word. Click a word on the right to rank by it." : "The heads that look most at the chosen word."),
    table(["Layer", "Head", "Word", "Weight"], rows, { id: "ranking" }),
  ];
}
