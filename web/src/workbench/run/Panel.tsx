// The pane below the editor: the program's output and input, the problems, and gdb's console.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../../api/client";
import { baseName } from "../../drawing/format";
import { problems, showProblem } from "../findings/problems";
import { LineInput, Sentence, Tabs } from "../shell/controls";
import { shownPanel } from "../shell/layout";
import { attempt, isDebugging, job } from "../store";
import { start } from "./jobs";
import { consoleLog, programLog, type Log } from "./logs";

const MOST_PROBLEMS = 500;

/** Follows the end of the text, unless the user has scrolled up. */
function LogView(props: { log: Log; label: string; children?: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const { pieces, isCut } = props.log.shown.value;
  useLayoutEffect(() => {
    if (pieces.length === 0) isAtEnd.current = true;
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div
      class="log"
      role="log"
      aria-label={props.label}
      tabIndex={0}
      ref={box}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        (isAtEnd.current = scrollTop + clientHeight > scrollHeight - 20)
      }
    >
      {isCut && <p class="hint">Earlier output has been dropped.</p>}
      <pre>
        {pieces.map(({ stream, text }) => (
          <span class={`stream-${stream}`}>{text}</span>
        ))}
      </pre>
      {props.children}
    </div>
  );
}

function ProgramOutput() {
  const now = job.value;
  const send = (text: string, end: boolean) => void attempt(call("input", { text, end }));
  const mood = now?.status === 0 || now?.outcome === "stopped" ? "muted" : "error";
  const hasRunFailed = now?.action === "run" && now.outcome === "exited" && now.status !== 0;
  return (
    <>
      <LogView log={programLog} label="Output">
        {!now && <p class="hint">What the program prints appears here.</p>}
        {now?.phase === "ended" && (
          <p class={`ending ${mood}`}>
            {now.message}{" "}
            {hasRunFailed && (
              <button class="link" onClick={() => start("check")}>
                Look for the cause with Check
              </button>
            )}
          </p>
        )}
      </LogView>
      {now?.phase === "running" && now.action !== "verify" && (
        <label class="prompt">
          <span>stdin</span>
          <LineInput
            label="Input for the program"
            placeholder="Enter sends a line, and Ctrl+D ends the input"
            onEnter={(text) => send(`${text}\n`, false)}
            onEnd={(text) => send(text, true)}
          />
        </label>
      )}
    </>
  );
}

function Console() {
  // As in gdb, an empty line repeats the last command.
  const last = useRef("");
  const send = (text: string) => {
    last.current = text.trim() || last.current;
    if (last.current) void attempt(call("console", { command: last.current }));
  };
  return (
    <>
      <LogView log={consoleLog} label="gdb console" />
      <label class="prompt">
        <span>(gdb)</span>
        <LineInput
          label="gdb command"
          placeholder={isDebugging.value ? "print i, info cuda threads…" : "Press Debug first"}
          disabled={!isDebugging.value}
          onEnter={send}
        />
      </label>
    </>
  );
}

function Problems() {
  const all = problems.value;
  return (
    <div class="scroller">
      {all.length === 0 && <p class="hint">Compile errors, findings and advice appear here.</p>}
      {all.slice(0, MOST_PROBLEMS).map((problem) => (
        <button class="row problem" onClick={() => showProblem(problem)}>
          <span class={`dot ${problem.severity}`} role="img" aria-label={problem.severity} />
          <span class="grow">
            <Sentence text={problem.message} />
          </span>
          <span class="muted">{`${baseName(problem.file)}:${problem.line}`}</span>
        </button>
      ))}
      {all.length > MOST_PROBLEMS && <p class="hint">And {all.length - MOST_PROBLEMS} more.</p>}
    </div>
  );
}

export function Panel() {
  const Shown = { Output: ProgramOutput, Problems, "gdb console": Console }[shownPanel.value];
  return (
    <section class="pane">
      <Tabs
        names={["Output", "Problems", "gdb console"]}
        chosen={shownPanel}
        counts={{ Problems: problems.value.length }}
      />
      <Shown />
    </section>
  );
}
