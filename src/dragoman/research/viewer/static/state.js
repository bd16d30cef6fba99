// The trace, and what the reader has chosen of it. All views share the choice, and none resets it.
// It is kept out of the address, which in a frame would add to the history of the page around it.
const data = JSON.parse(document.getElementById("data").textContent);

// A piece's place counts through its text. The decoder's outputs are one ahead of its inputs.
const source = { ...data.source, text: "source", offset: 0 };
const inputs = { ...data.inputs, text: "target", offset: 0 };
const outputs = { ...data.outputs, text: "target", offset: 1 };

// A decoder-only model's views have further keys, each of which sums up other tokens.
function withSums(side, sums) {
  if (!sums) return side;
  const both = (name) => [...side[name], ...sums[name]];
  const word_of = [...side.word_of, ...sums.word_of.map((word) => side.words.length + word)];
  return { ...side, pieces: both("pieces"), words: both("words"), special: both("special"), word_of };
}

const SIDES = {
  encoder: [source, withSums(source, data.sums.encoder)],
  decoder: [inputs, withSums(inputs, data.sums.decoder)],
  cross: [outputs, withSums(source, data.sums.cross)],
};

const state = {
  view: "lines",
  kind: data.first.kind,
  layer: data.first.layer,
  heads: [], // The one that was chosen last comes first.
  merge: true,
  special: true,
  // The place of the word that looks, and of the one that is looked at, in each text.
  query: { source: null, target: null },
  key: { source: null, target: null },
};

const blocks = () => data.blocks[state.kind];
// The decoder may have fewer layers than the encoder.
const shownLayer = () => Math.min(state.layer, blocks().length - 1);
const allHeads = () => range(blocks()[0].weights.shape[0]);
const querySide = () => SIDES[state.kind][0];
const keySide = () => SIDES[state.kind][1];

// The index of the side's chosen piece, or -1. The role is "query" or "key".
function chosenPiece(role, side) {
  const place = state[role][side.text], piece = place - side.offset;
  return place !== null && piece in side.pieces ? piece : -1;
}

function choosePiece(role, side, piece) {
  state[role][side.text] = piece < 0 ? null : piece + side.offset;
}

const chosenUnit = (role, side, shown) => shown.findIndex((unit) => unit.pieces.includes(chosenPiece(role, side)));

function toggleUnit(role, side, unit) {
  choosePiece(role, side, unit.pieces.includes(chosenPiece(role, side)) ? -1 : unit.pieces[0]);
}

// What is shown of a side: words or pieces, each with the pieces that it stands for.
function units(side) {
  const all = state.merge
    ? side.words.map((label, word) => ({ label, special: side.special[word], pieces: [] }))
    : side.pieces.map((label, piece) => ({ label, special: side.special[side.word_of[piece]], pieces: [] }));
  side.word_of.forEach((word, piece) => all[state.merge ? word : piece].pieces.push(piece));
  return all.filter((unit) => state.special || !unit.special);
}

// A word gives the mean of what its pieces give, and gets the sum of what they get.
// Of several heads, this is the mean.
function weightsOf(layer, heads, query, keys) {
  const tensor = blocks()[layer].weights, rows = rowsOf(tensor), out = new Float64Array(keys.length);
  for (const head of heads) {
    for (const piece of query.pieces) {
      const row = rows[head * tensor.shape[1] + piece];
      keys.forEach((key, j) => {
        for (const other of key.pieces) out[j] += row[other] / query.pieces.length / heads.length;
      });
    }
  }
  return out;
}
