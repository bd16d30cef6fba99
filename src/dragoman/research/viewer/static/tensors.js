// Reads the tensors that packing.py writes.
function unpack({ shape, digits, values }) {
  const bytes = atob(values), unit = 10 ** digits;
  const numbers = new Float64Array(shape.reduce((a, b) => a * b));
  // By arithmetic, since JavaScript's bit operations stop at 32 bits.
  for (let i = 0, at = 0; i < numbers.length; i++) {
    let zigzag = 0, byte, place = 1;
    do {
      byte = bytes.charCodeAt(at++);
      zigzag += (byte & 127) * place;
      place *= 128;
    } while (byte > 127);
    numbers[i] = (zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2) / unit;
  }
  return numbers;
}

// The rows of a tensor, with all its leading axes as one.
function rowsOf(tensor) {
  if (!tensor.rows) {
    const numbers = unpack(tensor), width = tensor.shape.at(-1);
    tensor.rows = range(numbers.length / width).map((row) => numbers.subarray(row * width, (row + 1) * width));
  }
  return tensor.rows;
}

const range = (n) => Array.from({ length: n }, (_, i) => i);
const largest = (rows) => rows.reduce((m, row) => row.reduce((n, x) => Math.max(n, Math.abs(x)), m), 1e-9);
