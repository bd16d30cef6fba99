// Lines between words, with a colour for each head.
const ROW = 24;
const FAINTEST = 0.01;

function drawLines(canvas, queries, keys, shown) {
  const { heads } = state, isAlone = shown >= 0;
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((n) => n * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineWidth = isAlone ? 2.5 : 1.2;
  for (const i of isAlone ? [shown] : range(queries.length)) {
    heads.forEach((head, n) => {
      // The heads run side by side, so that none hides another.
      const shift = ROW / 2 + (n - (heads.length - 1) / 2) * Math.min(2.5, 14 / heads.length);
      pen.strokeStyle = headColour(head, 60);
      weightsOf(shownLayer(), [head], queries[i], keys).forEach((weight, j) => {
        if (weight < FAINTEST) return;
        pen.globalAlpha = Math.min(1, weight * (isAlone ? 1.5 : 0.8));
        pen.beginPath();
        pen.moveTo(0, i * ROW + shift);
        pen.lineTo(canvas.clientWidth, j * ROW + shift);
        pen.stroke();
      });
    });
  }
}

function linesView() {
  const queries = units(querySide()), keys = units(keySide());
  const chosen = () => chosenUnit("query", querySide(), queries);
  const chosenKey = () => chosenUnit("key", keySide(), keys);
  const height = ROW * Math.max(queries.length, keys.length);
  const canvas = element("canvas", { style: `height: ${height}px`, role: "img", "aria-label": "Lines between the words" });
  const aside = element("aside");
  let shown = -1; // The word that is pointed at, or else the chosen one.

  function show(index) {
    shown = index;
    const weights = shown >= 0 && weightsOf(shownLayer(), state.heads, queries[shown], keys);
    const [query, key] = [chosen(), chosenKey()];
    left.forEach((button, i) => button.setAttribute("aria-pressed", i === query));
    right.forEach((button, j) => {
      button.setAttribute("aria-pressed", j === key);
      button.lastChild.textContent = weights ? fixed(weights[j]) : "";
    });
    aside.replaceChildren(...ranking(queries[shown], keys, key));
    drawLines(canvas, queries, keys, shown);
  }

  const toggle = (role, side, unit) => ({ currentTarget }) => {
    toggleUnit(role, side, unit);
    show(role === "query" ? chosen() : shown);
    currentTarget.scrollIntoView({ block: "nearest" }); // On a phone, the ranking may now cover it.
  };
  const left = queries.map((unit, i) => element("button", {
    onclick: toggle("query", querySide(), unit), onmouseenter: () => show(i), onfocus: () => show(i),
  }, label(unit)));
  const right = keys.map((unit) => element("button", { onclick: toggle("key", keySide(), unit) },
    label(unit), element("output", { "aria-live": "off" })));
  // With no word chosen, the last one stays when the focus moves on, or its ranking could not be reached.
  const backToChosen = () => chosen() >= 0 && chosen() !== shown && show(chosen());
  const onmouseleave = () => (aside.contains(document.activeElement) ? backToChosen() : show(chosen()));

  show(chosen());
  // This also draws a page that was loaded in a hidden frame, once that is shown.
  // A canvas that was replaced is resized too, and its words are no longer those of the state.
  new ResizeObserver(() => canvas.isConnected && drawLines(canvas, queries, keys, shown)).observe(canvas);
  const vertical = { "aria-orientation": "vertical" };
  return [element("div", { class: "split" },
    element("div", { class: "lines" },
      toolbar({ id: "queries", "aria-label": "Words that look", ...vertical, onmouseleave, onfocusout: backToChosen }, left, chosen()),
      canvas,
      toolbar({ id: "keys", "aria-label": "Words that are looked at", ...vertical }, right, chosenKey())),
    aside)];
}
