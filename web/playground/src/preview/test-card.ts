// The picture in every texture: hues across, light to dark downwards, and marks that show any flip or stretch.

import type { ImageLayout } from "ferrofx";

export interface Level {
  size: number;
  /** Layers, faces or slices, all alike. */
  depth: number;
  /** RGBA, top row first. */
  texels: Uint8Array<ArrayBuffer>;
}

const SIZE = 512;
const CELLS = 8;

function paint(context: OffscreenCanvasRenderingContext2D): void {
  context.font = "bold 0.36px sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (let row = 0; row < CELLS; row++) {
    for (let column = 0; column < CELLS; column++) {
      const lightness = 74 - 6 * row - 9 * ((row + column) % 2);
      context.fillStyle = `hsl(${(360 * column) / CELLS} 70% ${lightness}%)`;
      context.fillRect(column, row, 1, 1);
      context.fillStyle = row < CELLS / 2 ? "black" : "white";
      context.fillText(`${"ABCDEFGH"[column]}${row + 1}`, column + 0.5, row + 0.5);
    }
  }
}

/** Every mip level. */
export function testCard(dimension: ImageLayout["dimension"]): Level[] {
  const levels = [];
  for (let size = SIZE; size >= 1; size /= 2) {
    const context = new OffscreenCanvas(size, size).getContext("2d", { willReadFrequently: true });
    if (!context) throw new Error("the browser cannot paint the test texture");
    context.scale(size / CELLS, size / CELLS);
    paint(context);
    const { data } = context.getImageData(0, 0, size, size);
    const depth = dimension === "cube" ? 6 : 1;
    const texels = new Uint8Array(data.length * depth);
    for (let layer = 0; layer < depth; layer++) texels.set(data, layer * data.length);
    levels.push({ size, depth, texels });
  }
  return levels;
}
