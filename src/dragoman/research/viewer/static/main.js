// The controls, and which view is shown.
const VIEWS = {
  lines: ["Lines", linesView],
  maps: ["Heat maps", mapsView],
  steps: ["Step by step", stepsView],
  positions: ["Positions", positionsView],
  neighbours: ["Neighbours", neighboursView],
  output: ["Output", outputView],
};
const KINDS = { encoder: "Encoder", decoder: "Decoder", cross: "Decoder to source" };
for (const [kind, title] of Object.entries(data.titles)) KINDS[kind] = title[0].toUpperCase() + title.slice(1);
// The recurrent and convolutional models have only an alignment to show.
if (!Object.values(data.blocks).flat().some((block) => block.inner)) delete VIEWS.steps;
if (!Object.keys(data.positions).length) delete VIEWS.positions;

function chooseHead(head, adding) {
  const others = adding ? state.heads.filter((other) => other !== head) : [];
  const removes = others.length > 0 && others.length < state.heads.length;
  update({ heads: removes ? others : [head, ...others] });
}

function headButtons() {
  const isSingle = state.view === "steps", shown = isSingle ? state.heads.slice(0, 1) : state.heads;
  const buttons = allHeads().map((head) => element("button", {
    id: `head-${head + 1}`, style: `--head: ${headColour(head)}`, "aria-pressed": shown.includes(head),
    onclick: (event) => chooseHead(head, !isSingle && (event.shiftKey || event.ctrlKey || event.metaKey)),
  }, head + 1));
  const all = element("button", { id: "head-all", onclick: () => update({ heads: allHeads() }) }, "All");
  return isSingle ? buttons : [...buttons, all];
}

function update(changes) {
  const focused = document.activeElement?.id;
  Object.assign(state, changes);
  byId("views").replaceChildren(...Object.entries(VIEWS).map(([view, [name]]) =>
    element("button", { id: `view-${view}`, "aria-pressed": view === state.view, onclick: () => update({ view }) }, name)));
  byId("layer").replaceChildren(...range(blocks().length).map((n) => element("option", { value: n }, n + 1)));
  byId("layer").value = shownLayer();
  byId("heads").replaceChildren("Heads\u00a0", ...headButtons());
  for (const control of document.querySelectorAll("[data-in]")) control.hidden = !control.dataset.in.includes(state.view);
  byId("view").replaceChildren(...VIEWS[state.view][1]());
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

byId("kind").append(...Object.keys(data.blocks).map((kind) => element("option", { value: kind }, KINDS[kind])));
if (data.spec.decoder_history === "ssru") byId("kind").append(element("option", { disabled: "" }, "Decoder: an SSRU, with no attention"));
byId("kind").value = state.kind;
byId("kind").onchange = ({ target }) => update({ kind: target.value });
byId("layer").onchange = ({ target }) => update({ layer: +target.value });
byId("merge").onchange = ({ target }) => update({ merge: target.checked });
byId("special").onchange = ({ target }) => update({ special: target.checked });
if (data.spec.decoder_only) byId("special").nextSibling.textContent = " Special tokens and sums";
// With many heads the controls take several lines, and what sticks below them has to know.
new ResizeObserver(([{ target }]) => document.body.style.setProperty("--controls", `${target.offsetHeight}px`)).observe(byId("controls"));
byId("sentence").textContent = data.text;
byId("origin").textContent = data.is_generated ? "Written by the model:" : "Given to the model:";
byId("translation").textContent = data.translation;
byId("notes").append(...data.notes.map((text) => element("li", {}, text)));
byId("model").textContent = `${data.model}, in float32`;
document.title = `Attention: ${data.text.slice(0, 60)}`;
update({ heads: data.first.head === null ? allHeads() : [data.first.head] });
