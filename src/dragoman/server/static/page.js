// Text only ever enters the page as text nodes. Addresses are relative, for a proxy's prefix.
const $ = (id) => document.getElementById(id);
const SHORT = 200; // Up to so many characters get alternatives.
let shown = null; // The text, its translation and their languages.
let links = [], asking = null, timer, word = -1;

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

async function ask(path, body, signal) {
  const headers = $("key").value ? { Authorization: `Bearer ${encodeURI($("key").value)}` } : {};
  const sent = body instanceof FormData ? body : JSON.stringify(body);
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: sent, signal });
  if (response.ok) return response;
  const said = await response.json().catch(() => ({}));
  throw new Error(said.error ?? said.message ?? `The server answered ${response.status}.`);
}
const askJson = async (...given) => (await ask(...given)).json();

function say(id, text, failed = false) {
  $(id).textContent = text.charAt(0).toUpperCase() + text.slice(1);
  $(id).className = failed ? "error" : "";
}

const [languages, settings] = await Promise.all([askJson("languages"), askJson("frontend/settings")]);
const named = (code) => languages.find((language) => language.code === code);
const nameOf = (code) => named(code)?.name ?? code;

function offerTargets(wanted) {
  const codes = named($("from").value)?.targets ?? languages.flatMap((language) => language.targets);
  $("to").replaceChildren(...[...new Set(codes)].map((code) => new Option(nameOf(code), code)));
  if (codes.includes(wanted)) $("to").value = wanted;
}

// Cuts a text into spans at its linked words. The server counts in code points.
function spell(pane, text, side) {
  const characters = [...text], words = new Map(links.map((link) => link.slice(side, side + 2)));
  const nodes = [];
  let at = 0;
  for (const [start, end] of [...words].sort((a, b) => a[0] - b[0])) {
    const span = element("span", characters.slice(start, end).join(""), { start });
    nodes.push(characters.slice(at, start).join(""), span);
    at = end;
  }
  pane.replaceChildren(...nodes, characters.slice(at).join(""));
}

function light(span, side) {
  const chosen = links.filter((link) => link[side] === span?.start);
  for (const [id, at] of [["mirror", 0], ["target", 2]]) {
    for (const each of $(id).children) each.classList.toggle("lit", chosen.some((link) => link[at] === each.start));
  }
}

async function show(pair, signal) {
  [shown, links, word] = [pair, [], -1];
  spell($("target"), pair?.translation ?? "", 2);
  $("target").lang = pair?.target ?? "";
  $("tools").hidden = !pair;
  $("swap").disabled = !named($("to").value)?.targets.includes(pair?.source ?? $("from").value);
  if (!pair) return;
  // A text that went through English, or is very long, has no links.
  const found = await askJson("page/alignment", pair, signal).catch(() => []);
  if (shown !== pair || pair.q !== $("source").value) return;
  links = found;
  spell($("mirror"), pair.q, 0);
  spell($("target"), pair.translation, 2);
}

async function translate() {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const q = $("source").value, direction = { source: $("from").value, target: $("to").value };
  let answer = {};
  try {
    if (q.trim()) answer = await askJson("translate", { q, ...direction }, signal);
    const detected = answer.detectedLanguage?.language;
    const notes = [detected && `Detected: ${nameOf(detected)}.`, answer.pivot && `Translated through ${nameOf(answer.pivot)}.`];
    say("status", notes.filter(Boolean).join(" "));
    direction.source = detected ?? direction.source;
  } catch (error) {
    if (signal.aborted) return;
    say("status", error.message, true);
  }
  $("warnings").replaceChildren(...(answer.warnings ?? []).map((text) => element("li", `⚠ ${text}`)));
  $("target").classList.toggle("warned", Boolean(answer.warnings) && q.length <= SHORT);
  $("alternatives").replaceChildren();
  const pair = "translatedText" in answer ? { q, translation: answer.translatedText, ...direction } : null;
  await show(pair, signal);
  if (!pair || q.length > SHORT) return;
  // They take a wider search, which the translation itself should not wait for.
  const more = await askJson("translate", { q, ...direction, alternatives: 3 }, signal).catch(() => null);
  if (more) offer([...new Set([pair.translation, more.translatedText, ...more.alternatives])].slice(0, 4), pair);
}

function offer(texts, pair) {
  $("alternatives").replaceChildren(...texts.filter((text) => text !== pair.translation).map((text) => {
    const item = element("li", ""), chosen = { ...pair, translation: text };
    const onclick = () => (show(chosen), offer(texts, chosen), $("target").focus());
    item.append(element("button", text, { onclick, dir: "auto" }));
    return item;
  }));
}

async function translateFile(file) {
  const form = new FormData();
  form.append("source_lang", $("from").value);
  form.append("target_lang", $("to").value);
  form.append("file", file);
  $("file-warnings").replaceChildren();
  $("progress").removeAttribute("value");
  [$("progress").hidden, $("file").disabled] = [false, true];
  say("file-status", `Translating ${file.name}`);
  try {
    const { document_id, ...key } = await askJson("v2/document", form);
    let state;
    while ((state = await askJson(`v2/document/${document_id}`, key)).status === "translating") {
      $("progress").value = state.progress;
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
    const result = await ask(`v2/document/${document_id}/result`, key);
    const download = decodeURIComponent(result.headers.get("Content-Disposition").split("UTF-8''")[1]);
    const href = URL.createObjectURL(await result.blob());
    $("file-status").replaceChildren(element("a", `Download ${download}`, { href, download }),
      state.pivot ? ` (translated through ${nameOf(state.pivot)})` : "");
    $("file-status").firstChild.focus();
    $("file-warnings").replaceChildren(...(state.warnings ?? []).map((text) => element("li", `⚠ ${text}`)));
  } catch (error) {
    say("file-status", error.message, true);
  }
  [$("progress").hidden, $("file").disabled, $("file").value] = [true, false, ""];
}

$("source").oninput = () => {
  $("mirror").textContent = $("source").value;
  $("viewer").hidden = true;
  clearTimeout(timer);
  timer = setTimeout(translate, settings.frontendTimeout);
};
$("from").onchange = () => (offerTargets($("to").value), translate());
$("to").onchange = $("key").onchange = translate;
$("swap").onclick = () => {
  const source = shown?.source ?? $("from").value;
  $("from").value = $("to").value;
  offerTargets(source);
  $("source").value = shown?.translation ?? "";
  $("source").oninput();
};
$("target").onpointermove = $("target").onpointerdown = ({ target }) => light(target, 2);
$("source").onpointermove = ({ clientX, clientY }) =>
  light(document.elementsFromPoint(clientX, clientY).find((each) => each.parentNode === $("mirror")), 0);
$("source").onmouseleave = $("target").onmouseleave = $("target").onblur = () => light(null, 0);
$("target").onkeydown = ({ key }) => {
  const move = { ArrowRight: 1, ArrowLeft: -1 }[key], words = $("target").children;
  if (move) light(words[(word = Math.max(0, Math.min(words.length - 1, word + move)))], 2);
};
$("copy").onclick = () => {
  getSelection().selectAllChildren($("target"));
  // The newer clipboard is missing from pages that are served over plain HTTP.
  say("status", document.execCommand("copy") ? "Copied." : "Press Ctrl+C to copy.");
};
$("look").onclick = async () => {
  try {
    $("viewer").srcdoc = await askJson("page/attention", shown);
    $("viewer").hidden = false;
  } catch (error) {
    say("status", error.message, true);
  }
};
$("file").onchange = () => $("file").files[0] && translateFile($("file").files[0]);
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
document.ondragover = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondragleave = () => $("drop").classList.remove("over");
document.ondrop = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  $("drop").classList.remove("over");
  const { files } = event.dataTransfer;
  if (files.length > 1 || $("file").disabled) say("file-status", "Drop one file at a time.", true);
  else translateFile(files[0]);
};

$("key-label").hidden = !settings.keyRequired;
$("file").accept = settings.supportedFilesFormat.join(",");
$("from").append(new Option("Detect", "auto"),
  ...languages.filter((language) => language.targets.length).map(({ name, code }) => new Option(name, code)));
offerTargets(settings.language.target.code);
$("source").oninput();
