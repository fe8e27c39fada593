// Captures a frame, and runs parts of it again: for a pixel's history, or to stop in a shader.
import { computed, effect, signal } from "@preact/signals";
import { call, view } from "../api/client";
import type { CapturedFrame, Debug, Fate, FrameImage, Replay } from "../api/types";
import { start } from "../workbench/run/jobs";
import { attempt, debug, ignoreRefusal, job, notice } from "../workbench/store";
import { twinIn } from "./steps";
import { fetchTexel, sheetOf, type Pixel } from "./texels";

/** Differs from one captured frame to the next. Empty while there is none. */
export const captureKey = computed(() =>
  debug.value?.capture ? `${job.value?.id}.${debug.value.capture.serial}` : "",
);

/** What the program is running for, from the request until its next stop. */
export const errand = signal<"capture" | "history" | "shader" | null>(null);

/** Null if debugging ends first. */
function stopAfter(epoch: number): Promise<Debug | null> {
  return new Promise((resolve) => {
    const end = effect(() => {
      const now = debug.value;
      const isOver = now === null && job.value?.phase === "ended";
      if (!isOver && !(now?.state === "stopped" && now.epoch > epoch)) return;
      resolve(now);
      queueMicrotask(() => end());
    });
  });
}

/** Unless `send` fails, `arrive` gets the stop that it comes to. One errand runs at a time. */
async function run(
  kind: NonNullable<typeof errand.value>,
  send: () => Promise<unknown>,
  arrive?: (stop: Debug | null) => unknown,
): Promise<void> {
  if (errand.value) return;
  const epoch = debug.value?.epoch ?? 0;
  errand.value = kind;
  try {
    const stop = (await send()) ? await stopAfter(epoch) : null;
    await arrive?.(stop);
  } finally {
    errand.value = null;
  }
}

const isHeld = (stop: Debug | null): boolean => stop?.capture?.standing === "held";

async function restartFor(frame: number): Promise<boolean> {
  const id = await start("debug", { frame });
  while (id && (job.value?.id ?? 0) < id) await new Promise((done) => setTimeout(done, 20));
  return id !== undefined;
}

export function captureNext(): void {
  void run("capture", () => (debug.value ? attempt(call("capture", {})) : restartFor(0)));
}

/** The program starts again unless it is known not to have come to that frame yet. */
export function captureFrame(frame: number, shown?: number): void {
  const isAhead = shown !== undefined && frame > shown && debug.value?.capture?.standing !== "left";
  void run("capture", () => (isAhead ? attempt(call("capture", { frame })) : restartFor(frame)));
}

/** `what` names the invocation, for the case that there is none. */
export function debugShader(request: Replay, what: string): void {
  const send = () => attempt(call("replay", request));
  notice.value = null;
  void run("shader", send, (stop) => isHeld(stop) && (notice.value = `No shader ran for ${what}.`));
}

export interface History {
  key: string;
  fates: Fate[];
  /** By step, at the start and the end of each pass. */
  values: Map<number, number[]>;
  error?: string;
}

export const history = signal<History | null>(null);

export function historyKey(image: FrameImage, { x, y }: Pixel): string {
  return [captureKey.value, image.surface, image.format, x, y].join();
}

async function readHistory(frame: CapturedFrame, image: FrameImage, pixel: Pixel) {
  const values: History["values"] = new Map();
  for (const [at, step] of frame.steps.entries()) {
    const twin = step.number === undefined ? twinIn(frame, step, image) : undefined;
    if (twin) values.set(at, await fetchTexel(sheetOf(twin), pixel));
  }
  return { values, fates: (await view("fates", {})).fates };
}

export function askHistory(frame: CapturedFrame, image: FrameImage, pixel: Pixel): void {
  const key = historyKey(image, pixel);
  const parts = new Set(frame.steps.filter((it) => twinIn(frame, it, image)).map((it) => it.part));
  const send = () => attempt(call("replay", { parts: [...parts], pixel: [pixel.x, pixel.y] }));
  void run("history", send, async (stop) => {
    const read = isHeld(stop) && (await readHistory(frame, image, pixel).catch(ignoreRefusal));
    const error = "The program stopped elsewhere before the history was whole.";
    history.value = { key, ...(read || { fates: [], values: new Map(), error }) };
  });
}
