// A captured image's texels: fetching them, and how they look and read.
import { bytesOf, view } from "../api/client";
import { CHANGED, NAN, type FrameImage, type TexelType } from "../api/types";
import { partOf, rangeOf, type Range, type Rgb } from "../drawing/heat";
import type { Axis } from "../memory/camera";
import type { Matrix } from "../memory/matrix";
import type { Samples } from "../memory/samples";

/** One layer of one level of an image. */
export interface Sheet {
  image: FrameImage;
  picture: number;
  /** The picture's row at which the layer starts. */
  top: number;
  width: number;
  height: number;
}

export interface Pixel {
  x: number;
  y: number;
}

export const channelChoices = ["RGB", "R", "G", "B", "A"] as const;
export type Channels = (typeof channelChoices)[number];

export const unitRange: Range = { least: 0, most: 1 };
export const hasBytes = (type: TexelType): boolean => type === "unorm" || type === "srgb";
export const isInteger = (type: TexelType): boolean => type === "i32" || type === "u32";

export const sizeAt = (size: number, level: number): number => Math.max(1, size >> level);
export const layersAt = (image: FrameImage, level: number): number =>
  image.isVolume ? sizeAt(image.layers, level) : image.layers;

export function sheetOf(image: FrameImage, level = 0, layer = 0): Sheet {
  const [width, height] = [sizeAt(image.width, level), sizeAt(image.height, level)];
  return { image, picture: image.levels[level], top: layer * height, width, height };
}

/** A cell's address is its index. */
export function matrixOf({ image, width, height }: Sheet): Matrix {
  const type = hasBytes(image.type) ? "u8" : (image.type as "f32" | "i32" | "u32");
  const cells = { cellBytes: 1, rows: height, columns: width, pitch: width };
  return { address: 0, type, channels: image.channels, shaped: true, ...cells };
}

function numbersOf(type: TexelType, { buffer }: Uint8Array | Uint32Array): ArrayLike<number> {
  const Numbers = { f32: Float32Array, i32: Int32Array, u32: Uint32Array }[type as string];
  return Numbers ? new Numbers(buffer as ArrayBuffer) : new Uint8Array(buffer);
}

async function fetchNumbers(sheet: Sheet, down: Axis, across: Axis): Promise<ArrayLike<number>> {
  const { data } = await view("texels", {
    picture: sheet.picture,
    x: across.first,
    y: sheet.top + down.first,
    columns: across.count,
    rows: down.count,
    stepX: across.step,
    stepY: down.step,
  });
  return numbersOf(sheet.image.type, bytesOf(data));
}

/** Bytes become values from 0 to 1, as they are stored. What differs from `before` is marked. */
export async function fetchTexels(
  sheet: Sheet,
  down: Axis,
  across: Axis,
  before?: Sheet,
): Promise<Samples> {
  const { type, channels } = sheet.image;
  const numbers = await fetchNumbers(sheet, down, across);
  const old = before ? await fetchNumbers(before, down, across) : numbers;
  const flags = new Uint8Array(down.count * across.count);
  const most = hasBytes(type) ? 255 : 1;
  const values = Array.from({ length: channels }, (_, channel) => {
    const own = new Float64Array(flags.length);
    for (let i = 0, at = channel; i < own.length; i++, at += channels) {
      own[i] = numbers[at] / most;
      if (Number.isNaN(own[i])) flags[i] |= NAN;
      if (!Object.is(numbers[at], old[at])) flags[i] |= CHANGED;
    }
    return own;
  });
  const known = (type === "f32" ? NAN : 0) | (before ? CHANGED : 0);
  const unread = { bytes: [], range: undefined };
  return {
    matrix: matrixOf(sheet),
    down,
    across,
    values,
    flags,
    tileFlags: flags,
    known,
    ...unread,
  };
}

const toLinear = (stored: number): number =>
  stored <= 0.04045 ? stored / 12.92 : ((stored + 0.055) / 1.055) ** 2.4;
const toStored = (linear: number): number =>
  linear <= 0.0031308 ? linear * 12.92 : 1.055 * linear ** (1 / 2.4) - 0.055;

/** As a shader reads it. */
export function texelAt({ type }: FrameImage, { values }: Samples, sample: number): number[] {
  return values.map((own, channel) =>
    type === "srgb" && channel < 3 ? toLinear(own[sample]) : own[sample],
  );
}

export async function fetchTexel(sheet: Sheet, { x, y }: Pixel): Promise<number[]> {
  const only = (first: number): Axis => ({ first, step: 1, count: 1, pixels: 1 });
  return texelAt(sheet.image, await fetchTexels(sheet, only(y), only(x)), 0);
}

/** From the bits of a shader's output. */
export function texelOfWords(type: TexelType, words: number[]): number[] {
  return Array.from(numbersOf(isInteger(type) ? type : "f32", Uint32Array.from(words)));
}

export function texelText(type: TexelType, texel: number[]): string {
  const digits = hasBytes(type) ? 4 : 6;
  const texts = texel.map((value) =>
    String(isInteger(type) ? value : Number(value.toPrecision(digits))).replace("Infinity", "inf"),
  );
  return texts.length > 1 ? `(${texts.join(", ")})` : texts[0];
}

export function colourOf(type: TexelType, texel: number[]): Rgb {
  const level = (channel: number): number => {
    const part = partOf(texel[texel.length > 1 ? channel : 0] || 0, unitRange);
    return Math.round(255 * (type === "srgb" ? toStored(part) : part));
  };
  return [level(0), level(1), level(2)];
}

function shownValues({ values }: Samples, channels: Channels): Float64Array[] {
  return channels === "RGB" ? values.slice(0, 3) : [values["RGBA".indexOf(channels)]];
}

/** From the least to the greatest of those channels. */
export function fittedRange(samples: Samples, channels: Channels): Range {
  const ends = shownValues(samples, channels).flatMap((own) => Object.values(rangeOf(own) ?? {}));
  const range = rangeOf(ends) ?? unitRange;
  if (range.least < range.most) return range;
  return { least: Math.min(range.least, 0), most: Math.max(range.most, 1) };
}

/** Depths crowd near one end, and integers have no natural range. */
export const fitsByDefault = (image: FrameImage): boolean =>
  !image.isColour || isInteger(image.type);

/** One channel is grey. */
export function painter(samples: Samples, channels: Channels, range: Range): (at: number) => Rgb {
  const shown = shownValues(samples, channels);
  const [red, green, blue] = shown.length === 1 ? [shown[0], shown[0], shown[0]] : shown;
  const level = (value: number): number => 255 * partOf(value, range);
  return (at) => [level(red[at]), level(green[at]), blue ? level(blue[at]) : 0];
}
