// A captured frame's steps in words, and the images that they share.
import type { CapturedFrame, FrameImage, LackedImage, Step } from "../api/types";
import { dimensions, plural } from "../drawing/format";

export const isKept = (image: FrameImage | LackedImage): image is FrameImage => !("lack" in image);

/** Render passes count from 0 in their frame, as its draws and its dispatches do. */
export function passNumbers({ steps }: CapturedFrame): Map<number, number> {
  return new Map(steps.filter(({ kind }) => kind === "begin").map(({ part }, at) => [part, at]));
}

export function titleOf(step: Step, passes: Map<number, number>): string {
  return {
    begin: `Render pass ${passes.get(step.part)}`,
    end: `End of pass ${passes.get(step.part)}`,
    draw: `Draw ${step.number}`,
    dispatch: `Dispatch ${step.number}`,
    "passed-over": "A command buffer",
  }[step.kind];
}

export function sizeOf({ kind, counts, isIndexed }: Step): string {
  if (kind === "begin") return "after loads and clears";
  if (kind === "end") return "from the driver";
  if (!counts) return kind === "draw" ? "indirect or multi-draw" : "indirect";
  if (kind === "dispatch") return `${dimensions(counts)} workgroups`;
  if (kind === "passed-over") {
    return `${plural(counts[0], "draw")}, ${plural(counts[1], "dispatch", "dispatches")}`;
  }
  const each = isIndexed
    ? plural(counts[0], "index", "indices")
    : plural(counts[0], "vertex", "vertices");
  return counts[1] === 1 ? each : `${each} × ${plural(counts[1], "instance")}`;
}

/** The last draw or dispatch that ran, where the frame is most complete. */
export function lastWork({ steps }: CapturedFrame): number {
  const at = steps.findLastIndex(({ number, leftOut }) => number !== undefined && !leftOut);
  return at >= 0 ? at : steps.length - 1;
}

/** That step's picture of the same attachment. */
export function twinIn(
  { images }: CapturedFrame,
  step: Step,
  { surface, format }: FrameImage,
): FrameImage | undefined {
  const kept = step.outputs.map((index) => images[index]).filter(isKept);
  const same = surface === undefined ? [] : kept.filter((other) => other.surface === surface);
  const isStencil = (name: string) => name.startsWith("S");
  return same.find((other) => isStencil(other.format) === isStencil(format));
}

/** The attachment as it was before that step of its pass. */
export function before(
  frame: CapturedFrame,
  at: number,
  image: FrameImage,
): FrameImage | undefined {
  const { part } = frame.steps[at];
  for (let earlier = at - 1; frame.steps[earlier]?.part === part; earlier--) {
    const twin = twinIn(frame, frame.steps[earlier], image);
    if (twin) return twin;
  }
}
