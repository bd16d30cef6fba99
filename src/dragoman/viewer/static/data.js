// The trace, what the reader has chosen of it, and the small parts that all views are made of.
// Text only ever enters the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const [source, target] = data.sides;
const state = { view: "lines", merge: true, special: true, query: null, key: null, piece: 0, ...data.first };
const range = (n) => Array.from({ length: n }, (_, i) => i);
const byId = (id) => document.getElementById(id);
const fixed = (x, digits = 4) => x.toFixed(digits).replace("-", "−");
const blocks = () => data.blocks[state.kind];
const headCount = () => blocks()[0].weights.shape[0];
const headColour = (head) => `hsl(${(215 + head * 137.5) % 360} 62% 44%)`;

function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

const note = (text) => element("p", { class: "note" }, text);
const heading = (text) => element("h2", {}, text);
const cell = (content, properties = {}) => element("td", properties, content);

function table(names, rows, properties = {}) {
  const head = element("tr", {}, ...names.map((name) => element("th", {}, name)));
  return element("div", { class: "scroll" }, element("table", properties, head, ...rows));
}

function bytes(base64) {
  const text = atob(base64), out = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) out[i] = text.charCodeAt(i);
  return out.buffer;
}

// The rows of a tensor, with all its leading axes as one.
function rowsOf(tensor) {
  if (!tensor.rows) {
    const values = new Int16Array(bytes(tensor.values)), width = tensor.shape.at(-1);
    tensor.rows = Array.from(new Float32Array(bytes(tensor.scales)), (scale, row) => {
      const out = new Float32Array(width);
      for (let i = 0; i < width; i++) out[i] = values[row * width + i] * scale;
      return out;
    });
  }
  return tensor.rows;
}

const querySide = () => (state.kind === "encoder" ? source : target);
const keySide = () => (state.kind === "decoder" ? target : source);

// What is shown of a side: words or pieces, each with the pieces that it stands for.
function units(side) {
  const all = state.merge
    ? side.words.map((label, word) => ({ label, word, pieces: [] }))
    : side.pieces.map((label, piece) => ({ label, word: side.word_of[piece], pieces: [] }));
  side.word_of.forEach((word, piece) => all[state.merge ? word : piece].pieces.push(piece));
  all.forEach((unit) => (unit.special = side.special[unit.word]));
  return all.filter((unit) => state.special || !unit.special);
}

// A word gives the mean of what its pieces give, and gets the sum of what they get.
function weightsOf(layer, head, query, keys) {
  const tensor = blocks()[layer].weights, rows = rowsOf(tensor), out = new Float32Array(keys.length);
  for (const piece of query.pieces) {
    const row = rows[head * tensor.shape[1] + piece];
    keys.forEach((key, j) => {
      for (const other of key.pieces) out[j] += row[other] / query.pieces.length;
    });
  }
  return out;
}

// One pixel for each value: blue above zero and orange below, in full at `most`.
function cells(rows, most, width, height, describe) {
  const columns = rows[0]?.length || 1, count = rows.length || 1;
  const canvas = element("canvas", { class: "cells", width: columns, height: count });
  Object.assign(canvas.style, { width, height });
  const image = new ImageData(columns, count), pixels = image.data;
  rows.forEach((row, i) => {
    for (let j = 0, at = 4 * i * columns; j < row.length; j++, at += 4) {
      const negative = row[j] < 0;
      pixels[at] = negative ? 230 : 50;
      pixels[at + 1] = 120;
      pixels[at + 2] = negative ? 30 : 235;
      pixels[at + 3] = 255 * Math.sqrt(Math.abs(row[j]) / most);
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const i = Math.floor((offsetY / canvas.clientHeight) * count);
    const j = Math.floor((offsetX / canvas.clientWidth) * columns);
    if (rows[i]?.[j] !== undefined) byId("readout").textContent = `${describe(i, j)}: ${fixed(rows[i][j])}`;
  };
  return canvas;
}

const largest = (rows) => rows.reduce((m, row) => row.reduce((n, x) => Math.max(n, Math.abs(x)), m), 1e-9);
const readout = () => element("p", { id: "readout" });
