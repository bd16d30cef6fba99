// A matrix as coloured cells, and the line that reads out the one that is pointed at.
const readout = () => element("p", { id: "readout", role: "status" });

// One pixel for each value: blue above zero and orange below, in full at `most`.
function cells(rows, most, name, describe, digits = 4) {
  const columns = rows[0]?.length || 1, count = rows.length || 1;
  const canvas = element("canvas", { class: "cells", width: columns, height: count, role: "img", "aria-label": name });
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
  // A finger does not hover, so a tap reads too.
  canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const i = Math.floor((offsetY / canvas.clientHeight) * count);
    const j = Math.floor((offsetX / canvas.clientWidth) * columns);
    if (rows[i]?.[j] !== undefined) byId("readout").textContent = `${describe(i, j)}: ${fixed(rows[i][j], digits)}`;
  };
  return canvas;
}
