// What the colours mean, and how many marked cells are on the screen. A click hides a mark.
import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CHANGED, NAN, UNINITIALIZED } from "../api/types";
import { count } from "../drawing/format";
import { HeatScale } from "../drawing/heat";
import { isFloat } from "./cell_types";
import type { Mode } from "./matrix";
import { scaleOf } from "./picture";
import { markNames, marks, type Samples } from "./samples";
import type { Source } from "./source";

export const marked = signal(CHANGED | UNINITIALIZED | NAN);

export const markClasses = {
  [CHANGED]: "mv-changed",
  [UNINITIALIZED]: "mv-unwritten",
  [NAN]: "mv-nan",
};

const whyUnknown: Record<number, string> = {
  [CHANGED]: "This is known from the next step on.",
  [UNINITIALIZED]: "Writes to this memory are not followed here.",
};

function Mark({ samples, mark }: { samples: Samples; mark: (typeof marks)[number] }): JSX.Element {
  const known = (samples.known & mark) !== 0;
  let cells = 0;
  for (const flag of samples.tileFlags) if (flag & mark) cells++;
  const isTiled = samples.down.step * samples.across.step > 1;
  const atLeast = isTiled && (cells > 0 || samples.tileFlags === samples.flags) ? "≥" : "";
  return (
    <button
      class="mv-mark"
      disabled={!known}
      aria-pressed={(marked.value & mark) !== 0}
      title={known ? "How many are on the screen. A click hides the mark." : whyUnknown[mark]}
      onClick={() => (marked.value ^= mark)}
    >
      <i class={markClasses[mark]} />
      {markNames[mark]} <span class="dw-muted">{known ? atLeast + count(cells) : "?"}</span>
    </button>
  );
}

export function Legend(props: {
  samples: Samples | undefined;
  mode: Mode;
  source: Source | undefined;
  children: ComponentChildren;
}): JSX.Element {
  const { samples, mode, source } = props;
  const own = useMemo(() => samples && source?.legend(samples), [samples, source]);
  const scale = samples && (mode === "Heat map" || mode === "Image") && scaleOf(mode, samples);
  const every = samples ? samples.down.step * samples.across.step : 1;
  return (
    <div class="dw-bar mv-legend" role="group" aria-label="Legend">
      {props.children}
      {own}
      {scale && <HeatScale range={scale} grey={mode === "Image"} />}
      {every > 1 && (
        <span class="dw-muted" title="Zoom in to see the values of the others.">
          1 {source ? "texel" : "cell"} in {count(every)}
        </span>
      )}
      {samples &&
        marks
          .filter((mark) =>
            source ? samples.known & mark : mark !== NAN || isFloat(samples.matrix.type),
          )
          .map((mark) => <Mark key={mark} samples={samples} mark={mark} />)}
    </div>
  );
}
