// A frame's passes, draws and dispatches, one of which is chosen.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { CapturedFrame } from "../api/types";
import { clamp } from "../drawing/geometry";
import { passNumbers, sizeOf, titleOf } from "./steps";

interface Props {
  frame: CapturedFrame;
  chosen: number;
  onChoose: (step: number) => void;
}

export function StepList({ frame, chosen, onChoose }: Props): JSX.Element {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(
    () => list.current?.children[chosen]?.scrollIntoView({ block: "nearest" }),
    [chosen],
  );

  function onKeyDown(event: KeyboardEvent): void {
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 };
    const by = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!by) return;
    event.preventDefault();
    onChoose(clamp(chosen + by, 0, frame.steps.length - 1));
  }

  // A frame may have thousands, and the view is drawn again at each stop.
  const rows = useMemo(() => {
    const passes = passNumbers(frame);
    return frame.steps.map((step, at) => (
      <li
        id={`step-${at}`}
        class={`fv-${step.kind}`}
        role="option"
        aria-selected={at === chosen}
        onClick={() => onChoose(at)}
      >
        <b>{titleOf(step, passes)}</b>{" "}
        {step.leftOut ? (
          <span class="warning">skipped</span>
        ) : (
          step.kind !== "begin" && <span class="dw-muted">{sizeOf(step)}</span>
        )}
        {step.shaders.length > 0 && <div>{step.shaders.map(({ name }) => name).join(", ")}</div>}
      </li>
    ));
  }, [frame, chosen]);

  return (
    <ul
      ref={list}
      class="fv-steps"
      role="listbox"
      aria-label="Draws and dispatches"
      aria-activedescendant={`step-${chosen}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {rows}
    </ul>
  );
}
