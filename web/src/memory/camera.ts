// Which cells are on the screen, and how large.
import { clamp, type Point, type Size } from "../drawing/geometry";
import type { Matrix, Mode, Position } from "./matrix";

// Along rows or columns, sample i is cell `first + i * step`, and takes `pixels` on the screen.
export interface Axis {
  first: number;
  step: number;
  count: number;
  pixels: number;
}

// The cell at the top left corner, in fractions too, and how many times the size that fits.
export interface Camera extends Position {
  magnification: number;
}

export const home: Camera = { row: 0, column: 0, magnification: 1 };

// Screens of any size ask for no more than about `mostSamples` cells at once, and a sample takes at
// least `finest` pixels each way.
export interface Detail {
  mostSamples: number;
  finest: number;
}

const memoryDetail: Detail = { mostSamples: 60_000, finest: 1 };
const mostPlotted = 4096;
const largestCell = 48;

// `zoom` is the pixels for each cell, and `finest` the fewest for each sample.
function axisOf(cells: number, start: number, zoom: number, room: number, finest: number): Axis {
  const step = Math.ceil(finest / zoom);
  const pixels = zoom * step;
  const samples = Math.ceil(cells / step);
  const last = Math.max(0, samples - Math.max(1, Math.floor(room / pixels + 1e-6)));
  const first = clamp(Math.round(start / step), 0, last);
  const count = Math.min(samples - first, Math.ceil(room / pixels));
  return { first: first * step, step, count, pixels };
}

export class Framing {
  // In pixels.
  readonly cell: Size;
  // In cells.
  readonly shown: Size;
  readonly camera: Camera;
  readonly down: Axis;
  readonly across: Axis;
  readonly canZoomIn: boolean;

  // `tableCell` is the size of a cell of the table of values, which is not zoomed.
  constructor(
    private readonly matrix: Matrix,
    private readonly mode: Mode,
    private readonly room: Size,
    private readonly tableCell: Size,
    camera: Camera,
    detail = memoryDetail,
  ) {
    const { rows, columns } = matrix;
    const tall = mode === "Plot" ? Infinity : room.height / rows;
    const fit = Math.min(room.width / columns, tall, largestCell);
    const magnification = clamp(camera.magnification, 1, largestCell / fit);
    const zoom = fit * magnification;
    // A matrix that is far longer than it is wide is widened, to stay more than a hairline.
    const stretched = (cells: number): number => Math.max(zoom, Math.min(largestCell, 64 / cells));
    this.cell =
      mode === "Values" ? tableCell : { width: stretched(columns), height: stretched(rows) };
    this.shown = { width: room.width / this.cell.width, height: room.height / this.cell.height };
    const furthest = (cells: number, shown: number): number =>
      Math.max(0, cells - Math.max(1, Math.floor(shown)));
    this.camera = {
      row: clamp(camera.row, 0, furthest(rows, this.shown.height)),
      column: clamp(camera.column, 0, furthest(columns, this.shown.width)),
      magnification,
    };
    const area =
      Math.min(room.width, columns * this.cell.width) *
      Math.min(room.height, rows * this.cell.height);
    const finest =
      mode === "Plot"
        ? room.width / mostPlotted
        : Math.max(detail.finest, Math.sqrt(area / detail.mostSamples));
    this.down = axisOf(rows, this.camera.row, this.cell.height, room.height, finest);
    this.across = axisOf(columns, this.camera.column, this.cell.width, room.width, finest);
    this.canZoomIn = zoom < largestCell - 1e-6;
  }

  moved(right: number, down: number): Camera {
    const { row, column, magnification } = this.camera;
    const { width, height } = this.cell;
    return { row: row + down / height, column: column + right / width, magnification };
  }

  // The cell at the point stays where it is.
  zoomed(factor: number, at: Point = { x: this.room.width / 2, y: this.room.height / 2 }): Camera {
    const magnification = this.camera.magnification * factor;
    const { matrix, mode, room, tableCell } = this;
    const next = new Framing(matrix, mode, room, tableCell, { ...home, magnification });
    const { row, column } = this.moved(at.x, at.y);
    return {
      row: row - at.y / next.cell.height,
      column: column - at.x / next.cell.width,
      magnification: next.camera.magnification,
    };
  }

  pointOf({ row, column }: Position): Point {
    const { camera, cell } = this;
    return {
      x: (column + 0.5 - camera.column) * cell.width,
      y: (row + 0.5 - camera.row) * cell.height,
    };
  }

  // A cell just off the screen is scrolled to, and one further off is put in the middle.
  revealing({ row, column }: Position): Camera {
    function start(cell: number, first: number, shown: number): number {
      const near = clamp(Math.round(first), cell + 1 - Math.max(1, Math.floor(shown)), cell);
      return Math.abs(near - first) <= 1.5 ? near : cell - Math.floor(shown / 2);
    }
    return {
      row: start(row, this.camera.row, this.shown.height),
      column: start(column, this.camera.column, this.shown.width),
      magnification: this.camera.magnification,
    };
  }
}
