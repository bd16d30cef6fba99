// The server's page, if this one is in its frame. It fetches the layers that this page has no room for.
let host = null;
const fetching = new Map(); // By layer: why it failed, or null while the answer is awaited.

function receiveLayer({ data: { layer, inner, failure } }) {
  if (failure) fetching.set(layer, failure);
  for (const [kind, values] of Object.entries(inner ?? {})) data.blocks[kind][layer].inner = values;
  if (state.view === "steps" && layer === shownLayer()) update({});
}

// What Step by step shows in place of a layer whose inner values are not here.
function missingLayer(layer) {
  if (!host) {
    return [note(`To keep this page small, it holds the inner values of layer ${data.first.layer + 1} alone. ` +
      `For this layer's, run “dragoman attention” with --layer ${layer + 1}${data.spec.decoder_only ? "" : ", or look at a shorter sentence"}.`)];
  }
  if (!fetching.has(layer)) {
    fetching.set(layer, null);
    host.postMessage({ layer });
  }
  const failure = fetching.get(layer);
  const status = element("p", { class: "note", role: "status" }, failure ?? `Working out layer ${layer + 1}…`);
  const onclick = () => {
    fetching.delete(layer);
    update({});
  };
  return failure ? [status, element("button", { class: "retry", onclick }, "Try again")] : [status];
}

addEventListener("message", ({ source, data: message, ports }) => {
  if (source !== parent || message !== "dragoman") return;
  [host] = ports;
  host.onmessage = receiveLayer;
  if (state.view === "steps") update({});
});
addEventListener("keydown", ({ key }) => key === "Escape" && host?.postMessage({ isDismissed: true }));
