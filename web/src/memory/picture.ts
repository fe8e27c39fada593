// What a heat map, an image and a plot share: scales, ticks, and what lies under the pointer.
import { CHANGED, NAN, OUTSIDE, UNINITIALIZED } from "../api/types";
import { roundStep, type Point, type Size } from "../drawing/geometry";
import type { Range, Rgb } from "../drawing/heat";
import type { Axis } from "./camera";
import { isFloat } from "./cell_types";
import type { Mode } from "./matrix";
import type { Samples } from "./samples";
import type { Source } from "./source";

// The margins for the axes' labels.
export const pictureMargin = { left: 56, top: 18 };

export interface Picture {
  mode: Mode;
  samples: Samples;
  // The marks to show.
  marked: number;
  chosen: number | undefined;
  room: Size;
  source?: Source;
}

export const dotRadius = 4;
const mostDots = 64;
export const changedColour: Rgb = [255, 130, 20];

// An image of bytes, or of floats from 0 to 1, is shown as it is. Anything else is stretched.
export function scaleOf(mode: Mode, { matrix, range }: Samples): Range | undefined {
  if (mode !== "Image" || !range) return range;
  if (matrix.type === "u8") return { least: 0, most: 255 };
  const unit = isFloat(matrix.type) && range.least >= 0 && range.most <= 1;
  return unit ? { least: 0, most: 1 } : range;
}

// Samples with a mark that only a few have. If they are tiny, they are drawn as dots.
export function loneMarks({ samples: { tileFlags, across }, marked }: Picture): [number, number][] {
  if (across.pixels >= 2 * dotRadius) return [];
  return [NAN, CHANGED, UNINITIALIZED].flatMap((mark) => {
    const found: [number, number][] = [];
    for (let i = 0; i < tileFlags.length && found.length <= mostDots; i++) {
      if (tileFlags[i] & marked & mark) found.push([i, mark]);
    }
    return found.length <= mostDots ? found : [];
  });
}

export function middleOf({ down, across }: Samples, sample: number): Point {
  return {
    x: ((sample % across.count) + 0.5) * across.pixels,
    y: (Math.floor(sample / across.count) + 0.5) * down.pixels,
  };
}

export function sampleAt(picture: Picture, { x, y }: Point): number | undefined {
  const { mode, samples } = picture;
  const { down, across, flags } = samples;
  const dot = loneMarks(picture).find(([sample]) => {
    const middle = middleOf(samples, sample);
    const below = mode === "Plot" ? 0 : y - pictureMargin.top - middle.y;
    return Math.hypot(x - pictureMargin.left - middle.x, below) <= dotRadius;
  });
  if (dot) return dot[0];
  const column = Math.floor((x - pictureMargin.left) / across.pixels);
  const row = mode === "Plot" ? 0 : Math.floor((y - pictureMargin.top) / down.pixels);
  const sample = row * across.count + column;
  const inside = column >= 0 && column < across.count && row >= 0 && row < down.count;
  return inside && !(flags[sample] & OUTSIDE) ? sample : undefined;
}

// Cells with round numbers, and the pixels at their middles.
export function ticksOf({ first, step, count, pixels }: Axis, apart: number): [number, number][] {
  const zoom = pixels / step;
  const every = Math.max(1, roundStep(apart / zoom));
  const ticks: [number, number][] = [];
  for (let cell = Math.ceil(first / every) * every; cell < first + count * step; cell += every) {
    ticks.push([cell, (cell - first + 0.5) * zoom]);
  }
  return ticks;
}
