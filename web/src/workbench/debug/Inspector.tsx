// The stopped program: why it stopped, its variables, watches, stack and breakpoints.
import { call } from "../../api/client";
import type { Debug } from "../../api/types";
import { useAnswer } from "../../api/use_answer";
import { baseName } from "../../drawing/format";
import { openFile } from "../editor/documents";
import { move } from "../run/jobs";
import { IconButton, LineInput, Section, Sentence } from "../shell/controls";
import { attempt, stored } from "../store";
import { breakpoints, changeBreakpoint, conditionPlace, shownLine } from "./breakpoints";
import {
  MOST_FRAMES,
  evaluate,
  frames,
  removeWatchpoint,
  shaderGlobals,
  stopOnChange,
  variables,
  withParts,
} from "./questions";
import { describeFocus, explainStop, isAtRace, watchedText } from "./stops";
import { openPaths, Values } from "./Values";
import "./debug.css";

export const watches = stored<string[]>("watches", []);

function Variables({ debug }: { debug: Debug }) {
  const open = openPaths.value;
  const { value: values, error } = useAnswer(debug, open, async () =>
    withParts(await variables(), "variables", open),
  );
  const whose = debug.focus ? describeFocus(debug.focus) : debug.frame && "host";
  return (
    <Section
      title="Variables"
      actions={
        <span class="whose" title={whose ?? ""}>
          {whose}
        </span>
      }
    >
      <Values values={values ?? []} parent="variables" />
      {error && <p class="hint">{error}</p>}
      {values?.length === 0 && (
        <p class="hint">
          {debug.focus?.invocation
            ? "No locals yet. For its own names, a shader needs glslangValidator -gVS."
            : "None here. A program needs nvcc -g -G to have any."}
        </p>
      )}
    </Section>
  );
}

function ShaderGlobals({ debug }: { debug: Debug }) {
  const open = openPaths.value;
  const { value: values, error } = useAnswer(debug, open, async () =>
    withParts(await shaderGlobals(), "globals", open),
  );
  return (
    <Section title="Inputs, outputs and resources">
      <Values values={values ?? []} parent="globals" />
      {error && <p class="hint">{error}</p>}
    </Section>
  );
}

function Watches({ debug }: { debug: Debug }) {
  const [all, open] = [watches.value, openPaths.value];
  const { value: values } = useAnswer(debug, [all, open], async () =>
    withParts(await evaluate(all), "watches", open),
  );
  const add = (text: string) => {
    if (text.trim()) watches.value = [...new Set([...watches.value, text.trim()])];
  };
  const remove = (name: string) => (watches.value = watches.value.filter((each) => each !== name));
  return (
    <Section title="Watch">
      <Values
        values={values ?? []}
        parent="watches"
        actions={({ name }) => (
          <>
            <IconButton
              icon="eye"
              label={`Stop when ${name} changes`}
              onClick={() => stopOnChange(name)}
            />
            <IconButton icon="close" label={`Remove ${name}`} onClick={() => remove(name)} />
          </>
        )}
      />
      <LineInput label="Add a watch" placeholder="Add an expression" onEnter={add} />
    </Section>
  );
}

function Stack({ debug }: { debug: Debug }) {
  const stack = useAnswer(debug, [], frames).value ?? [];
  // Over MI a kernel has a caller of this name, which is no code of the program's.
  const own = stack.filter(({ name }) => name !== "__cuda_launch");
  return (
    <Section title="Call stack">
      {own.map(({ level, name, file, line }) => (
        <button
          key={level}
          class="row"
          title={name}
          aria-current={level === debug.frame?.level}
          onClick={() => attempt(call("frame", { level }))}
        >
          <span class={`grow ${file ? "" : "muted"}`}>{name}</span>
          {file && <span class="muted">{`${baseName(file)}:${line}`}</span>}
        </button>
      ))}
      {stack.length === MOST_FRAMES && <p class="hint">For more, type bt in the gdb console.</p>}
    </Section>
  );
}

function Breakpoints({ debug }: { debug: Debug }) {
  return (
    <Section title="Breakpoints">
      {breakpoints.value.map((at) => {
        const [file, line] = [at.file, shownLine(at)];
        const name = `${baseName(file)}:${line}`;
        const edit = () => openFile(file, line).then(() => (conditionPlace.value = { file, line }));
        return (
          <div key={`${line}:${file}`} class="row" title={at.error ?? at.condition}>
            <input
              type="checkbox"
              aria-label={`Stop at ${name}`}
              checked={at.enabled}
              onChange={() => changeBreakpoint(at, { enabled: !at.enabled })}
            />
            <button class="link grow" onClick={() => openFile(file, line)}>
              {name} {at.condition && <code class="muted">if {at.condition}</code>}
            </button>
            <IconButton icon="edit" label={`Condition of ${name}`} onClick={edit} />
            <IconButton
              icon="close"
              label={`Remove ${name}`}
              onClick={() => changeBreakpoint(at, null)}
            />
          </div>
        );
      })}
      {debug.watchpoints.map(({ number, expression }) => (
        <div key={number} class="row" title={expression}>
          <span class="grow">
            <code>{watchedText(expression)}</code> changes
          </span>
          <IconButton
            icon="close"
            label={`Remove the watchpoint on ${expression}`}
            onClick={() => removeWatchpoint(number)}
          />
        </div>
      ))}
      {breakpoints.value.length + debug.watchpoints.length === 0 && (
        <p class="hint">Click beside a line to set one.</p>
      )}
    </Section>
  );
}

export function Inspector({ debug }: { debug: Debug }) {
  const isStopped = debug.state === "stopped";
  const reason = isStopped ? explainStop(debug) : null;
  return (
    <section class={`pane inspector ${isStopped ? "" : "stale"}`} aria-label="Debugger">
      {reason && (
        <div class="banner warning" role="alert" title={debug.text}>
          <span>
            <Sentence text={reason} />
          </span>
          {isAtRace(debug) && (
            <button onClick={() => move("other-access")}>Go to the other access</button>
          )}
        </div>
      )}
      <div class="columns">
        <div class="scroller">
          <Variables debug={debug} />
        </div>
        <div class="scroller">
          <Watches debug={debug} />
          {debug.focus?.invocation && <ShaderGlobals debug={debug} />}
          <Stack debug={debug} />
          <Breakpoints debug={debug} />
        </div>
      </div>
    </section>
  );
}
