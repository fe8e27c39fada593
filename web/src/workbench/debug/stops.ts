// Why and where the program has stopped, in words.
import type { Debug, Dim3, Focus, MiTuple } from "../../api/types";
import { baseName } from "../../drawing/format";
import { coordinates } from "../../threads/ranks";

/** "5" in one dimension, and "(5,1)" or "(5,1,2)" in more. */
function position(rank: number, size: Dim3): string {
  const text = coordinates(rank, size);
  return text.includes(",") ? `(${text})` : text;
}

export function watchedText(expression: string): string {
  return expression.replace(/^-location /, "");
}

export function describeFocus({ block, thread, gridSize, blockSize, invocation }: Focus): string {
  return (
    invocation ?? `thread ${position(thread, blockSize)} of block ${position(block, gridSize)}`
  );
}

export function describeStop({ frame, focus, capture }: Debug): string {
  if (capture?.standing === "held") return "Stopped at the end of the captured frame";
  const place = frame?.file ? ` at ${baseName(frame.file)}:${frame.line}` : "";
  return `Stopped${place}, in ${focus ? describeFocus(focus) : "host code"}`;
}

/** What the place alone does not tell. Null after a plain step, a breakpoint or a pause. */
export function explainStop({ stop, text }: Debug): string | null {
  const field = (name: string) => (stop?.[name] ?? {}) as MiTuple;
  const watched = watchedText(
    String(field("wpt").exp ?? field("hw-awpt").exp ?? field("hw-rwpt").exp ?? ""),
  );
  const { old, new: now, value } = field("value");
  if (watched && old !== undefined) return `\`${watched}\` was ${old}, and is now ${now}.`;
  if (watched) return `\`${watched}\` was accessed, and is ${now ?? value}.`;
  if (stop?.["return-value"]) return `The function returned ${stop["return-value"]}.`;
  if (stop?.reason === "no-history") return "This is as far back as the record goes.";
  const fault = /^error\[[\w-]+\]: (.*)/m.exec(text)?.[1];
  if (fault) return fault;
  const exception = /^CUDA Exception: (.*)/m.exec(text)?.[1];
  if (exception) return `The kernel has failed: ${exception}. Output says why.`;
  const signal = stop?.["signal-name"];
  if (!signal || ["SIGINT", "SIGTRAP", "0"].includes(String(signal))) return null;
  return `The program got ${signal}: ${stop?.["signal-meaning"]}.`;
}

export function isAtRace({ text }: Debug): boolean {
  return /^error\[race\]/m.test(text);
}
