// The checker's report: a summary, and a card for each finding.
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { baseName, plural } from "../../drawing/format";
import { documents, lineNow, openFile } from "../editor/documents";
import { canRun, start } from "../run/jobs";
import { Sentence } from "../shell/controls";
import { Icon } from "../shell/Icon";
import { Picture } from "./pictures";
import {
  describeSummary,
  describeThread,
  picked,
  placesOf,
  type Finding,
  type Location,
  type Report,
} from "./report";
import "./findings.css";

const PAGE = 200;

function Place({ at, kind }: { at: Location; kind: string }) {
  const line = lineNow("checked", at.file, at.line);
  // A launch's own line matters where it hands over the wrong pointer.
  const showsSource = at.role !== "launch" || kind === "host-pointer";
  return (
    <button class="place" disabled={!at.line} onClick={() => openFile(at.file, line)}>
      <span>
        <span class="link">{at.line ? `${baseName(at.file)}:${line}` : at.function}</span> {at.what}{" "}
        {at.thread && `by ${describeThread(at)}`}
      </span>
      {at.source && showsSource && <code>{at.source.trim()}</code>}
    </button>
  );
}

function Card({ finding, index }: { finding: Finding; index: number }) {
  const card = useRef<HTMLElement>(null);
  const pick = picked.value?.index === index ? picked.value : null;
  useEffect(() => void (pick && card.current?.scrollIntoView({ block: "nearest" })), [pick]);
  const places = placesOf(finding);
  const stop = canRun.value ? places.find((at) => at.line > 0) : undefined;
  const debugHere = ({ file, line }: Location) =>
    start("debug", { until: { kind: finding.kind, file, line: lineNow("checked", file, line) } });
  return (
    <article ref={card} class={`finding ${finding.severity} ${pick ? "picked" : ""}`}>
      <header>
        <span class={`badge ${finding.severity}`}>{finding.kind}</span>
        <span class="grow muted">
          {finding.severity}
          {finding.count > 1 && `, seen ${plural(finding.count, "time")}`}
        </span>
        {stop && (
          <button class="action" onClick={() => debugHere(stop)}>
            <Icon name="debug" />
            Debug here
          </button>
        )}
      </header>
      <h3>
        <Sentence text={finding.message} />
      </h3>
      <Picture finding={finding} />
      {places.map((at) => (
        <Place at={at} kind={finding.kind} />
      ))}
      {finding.notes.map((note) => (
        <p class="muted">
          <Sentence text={note} />
        </p>
      ))}
      {finding.help && (
        <p class="help">
          <Icon name="hint" />
          <span>
            <Sentence text={finding.help} />
          </span>
        </p>
      )}
    </article>
  );
}

function Verdict({ summary }: Pick<Report, "summary">) {
  const { errors, warnings, launches_checked: launches, incomplete } = summary;
  const isClean = errors + warnings === 0 && launches > 0 && incomplete.length === 0;
  return (
    <>
      <h2 class={`verdict ${errors ? "error" : isClean ? "good" : "warning"}`}>
        {isClean && <Icon name="check" />}
        {describeSummary(summary)}
      </h2>
      {incomplete.map((reason) => (
        <p class="banner warning">The check is incomplete: {reason}</p>
      ))}
    </>
  );
}

export function Findings({ report: { summary, findings } }: { report: Report }) {
  const shown = useSignal(PAGE);
  return (
    <div class="findings">
      <Verdict summary={summary} />
      {canRun.value && documents.value.some((open) => open.hasChangedSince("checked")) && (
        <div class="banner">
          <span>The code has changed since this check.</span>
          <button onClick={() => start("check")}>Check again</button>
        </div>
      )}
      {findings.slice(0, shown.value).map((finding, index) => (
        <Card finding={finding} index={index} />
      ))}
      {findings.length > shown.value && (
        <button onClick={() => (shown.value += PAGE)}>
          Show more of the other {findings.length - shown.value}
        </button>
      )}
      <ul class="muted">
        {summary.suppressed > 0 && <li>Suppressed: {plural(summary.suppressed, "finding")}</li>}
        {summary.kernels_without_lines.length > 0 && (
          <li>Built without -lineinfo: {summary.kernels_without_lines.join(", ")}</li>
        )}
        {summary.not_checked.map((what) => (
          <li>Not checked: {what.replace("--nan", "a switch in Build settings")}</li>
        ))}
      </ul>
    </div>
  );
}
