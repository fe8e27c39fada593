// The chosen step: its shaders, a way into those that have no pixel, and what was left out of it.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { CapturedFrame, Path, Step } from "../api/types";
import { Field, wholeNumbers } from "../drawing/controls";
import { Sentence } from "../workbench/shell/controls";
import { debugShader } from "./replays";
import { passNumbers, sizeOf, titleOf } from "./steps";

interface Props {
  frame: CapturedFrame;
  step: Step;
  canReplay: boolean;
  onOpenSource: (file: Path, line: number) => void;
}

function Invocation({ step, canReplay }: Pick<Props, "step" | "canReplay">): JSX.Element {
  const isDraw = step.kind === "draw";
  const firstVertex = step.counts?.[step.isIndexed ? 3 : 2] ?? 0;
  const [numbers, setNumbers] = useState(isDraw ? [firstVertex] : [0, 0, 0]);
  function enter(text: string): string | void {
    const given = wholeNumbers(text);
    if (given && given.length <= (isDraw ? 2 : 3)) return setNumbers(given);
    return isDraw ? "Give an index, and perhaps an instance." : "Give up to three coordinates.";
  }
  function debug(): void {
    const [parts, command] = [[step.part], [step.number!]];
    const [vertex, instance] = numbers.map((number) => [number]);
    debugShader(
      isDraw
        ? { parts, stage: "vertex", draw: command, vertex, instance }
        : { parts, stage: "compute", dispatch: command, invocation: numbers },
      `${isDraw ? "vertex" : "invocation"} ${numbers.join(", ")} in ${step.kind} ${step.number}`,
    );
  }
  return (
    <span class="fv-invocation">
      <Field
        label={isDraw ? "Vertex" : "Invocation"}
        title={isDraw ? "gl_VertexIndex, and perhaps gl_InstanceIndex" : "gl_GlobalInvocationID"}
        value={numbers.join(", ")}
        characters={isDraw ? 4 : 10}
        onEnter={enter}
      />
      <button
        disabled={!canReplay}
        aria-label={isDraw ? "Debug the vertex" : "Debug the invocation"}
        onClick={debug}
      >
        Debug
      </button>
    </span>
  );
}

function warningOf({ kind, leftOut, caveat }: Step): string | null {
  if (caveat) return `Its pixels may differ from the driver's: ${caveat}.`;
  if (!leftOut) return null;
  const lack =
    kind === "draw" ? " The pass's pictures lack it, until the driver's at the end." : "";
  return `It ran only on the driver, because ${leftOut}.${lack}`;
}

export function StepBar({ frame, step, canReplay, onOpenSource }: Props): JSX.Element {
  const title = titleOf(step, passNumbers(frame));
  const warning = warningOf(step);
  return (
    <>
      <div class="dw-bar fv-step" role="group" aria-label="Chosen step">
        <b>{title}</b>
        {step.shaders.length === 0 && <span class="dw-muted">{sizeOf(step)}</span>}
        {step.shaders.map(({ stage, name, kernel }) => {
          const { file, line } = frame.sources[kernel] ?? {};
          return (
            <button
              class="link"
              disabled={!file}
              title={file ? `Open the ${stage} shader` : "Its source is not on this machine"}
              onClick={() => onOpenSource(file!, line)}
            >
              {name}
            </button>
          );
        })}
        {step.number !== undefined && !step.leftOut && (
          <Invocation key={title} step={step} canReplay={canReplay} />
        )}
      </div>
      {warning && (
        <p class="banner warning">
          <span>
            <Sentence text={warning} />
          </span>
        </p>
      )}
    </>
  );
}
