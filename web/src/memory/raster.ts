// Samples as a heat map or an image.
import { CHANGED, NAN, OUTSIDE, UNINITIALIZED } from "../api/types";
import type { Pen } from "../drawing/geometry";
import { css, heatOf, nanColour, partOf, type Rgb } from "../drawing/heat";
import type { Palette } from "../drawing/palette";
import { changedColour, dotRadius, loneMarks, middleOf, scaleOf, ticksOf } from "./picture";
import type { Picture } from "./picture";
import type { Samples } from "./samples";

const unwrittenColours: Rgb[] = [
  [150, 155, 165],
  [120, 125, 135],
];

// For each side of a changed sample, left, right, top and bottom: whether the change ends there.
// Only such edges are marked, so that a picture in which everything changed can still be seen.
function edgesOf({ tileFlags: flags, across: { count } }: Samples, i: number): boolean[] {
  const column = i % count;
  const same = (other: number): boolean => (flags[other] & CHANGED) !== 0;
  return [
    column === 0 || !same(i - 1),
    column === count - 1 || !same(i + 1),
    !same(i - count),
    !same(i + count),
  ];
}

// From the pen's origin. Cells that are out of reach stay clear.
export function drawColours(pen: Pen, samples: Samples, colourOf: (sample: number) => Rgb): void {
  const { down, across, flags } = samples;
  const image = new ImageData(across.count, down.count);
  for (let i = 0; i < flags.length; i++) {
    if (flags[i] & OUTSIDE) continue;
    const colour = colourOf(i);
    for (let c = 0; c < 3; c++) image.data[4 * i + c] = colour[c];
    image.data[4 * i + 3] = 255;
  }
  const sheet = new OffscreenCanvas(across.count, down.count);
  sheet.getContext("2d")!.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = across.pixels < 1;
  pen.drawImage(sheet, 0, 0, across.count * across.pixels, down.count * down.pixels);
}

export function drawRaster(pen: Pen, colours: Palette, picture: Picture): void {
  const { mode, samples, marked, chosen } = picture;
  const { down, across, values, flags } = samples;
  const [width, height] = [across.pixels, down.pixels];
  const scale = scaleOf(mode, samples) ?? { least: 0, most: 0 };
  const large = Math.min(width, height) >= 8;
  const level = (channel: number, i: number): number =>
    255 * partOf(values[channel % values.length][i], scale);
  const paint = picture.source?.painter(samples);
  function colourOf(i: number): Rgb {
    const flag = samples.tileFlags[i] & marked;
    if (flag & NAN) return nanColour;
    if (flag & UNINITIALIZED) {
      const diagonal = (i % across.count) + Math.floor(i / across.count);
      return unwrittenColours[Math.floor(diagonal / Math.ceil(5 / width)) % 2];
    }
    if (flag & CHANGED && !large && edgesOf(samples, i).includes(true)) return changedColour;
    if (paint) return paint(i);
    if (mode === "Image") return [level(0, i), level(1, i), level(2, i)];
    return heatOf(partOf(values[0][i], scale) || 0);
  }
  drawColours(pen, samples, colourOf);

  const cornerOf = (i: number): number[] => [
    (i % across.count) * width,
    Math.floor(i / across.count) * height,
  ];
  pen.fillStyle = css(changedColour);
  for (let i = 0; large && i < flags.length; i++) {
    if (!(samples.tileFlags[i] & marked & CHANGED)) continue;
    const [x, y] = cornerOf(i);
    const [left, right, top, bottom] = edgesOf(samples, i);
    if (left) pen.fillRect(x, y, 2, height);
    if (right) pen.fillRect(x + width - 2, y, 2, height);
    if (top) pen.fillRect(x, y, width, 2);
    if (bottom) pen.fillRect(x, y + height - 2, width, 2);
  }
  pen.strokeStyle = "#fff";
  for (const [sample, mark] of loneMarks(picture).reverse()) {
    const { x, y } = middleOf(samples, sample);
    pen.fillStyle = css(
      { [NAN]: nanColour, [CHANGED]: changedColour }[mark] ?? unwrittenColours[0],
    );
    pen.beginPath();
    pen.arc(x, y, dotRadius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
  if (chosen !== undefined) {
    const [x, y] = cornerOf(chosen);
    for (const [ring, colour] of ["#fff", "#000"].entries()) {
      const out = 1.5 * ring + (large ? 0 : dotRadius);
      pen.strokeStyle = colour;
      pen.lineWidth = 1.5;
      pen.strokeRect(x - out, y - out, width + 2 * out, height + 2 * out);
    }
  }
  pen.fillStyle = colours.muted;
  pen.textAlign = "right";
  for (const [row, y] of ticksOf(down, 30)) pen.fillText(String(row), -5, y);
}
