// Starts jobs, and brings forward the view that has their news.
import { computed, effect, signal } from "@preact/signals";
import { call } from "../../api/client";
import type { Action, Move, Routes, Settings } from "../../api/types";
import { breakpointsSent } from "../debug/breakpoints";
import { documents, listFiles, refreshFiles, revealLine, saveFiles } from "../editor/documents";
import { placesOf, report } from "../findings/report";
import { profile } from "../results";
import { isViewMaximized, showPanel, shownView } from "../shell/layout";
import {
  attempt,
  debug,
  diagnostics,
  findingsCount,
  isDebugging,
  job,
  notice,
  onChange,
  outage,
  profileCount,
  project,
  stored,
} from "../store";

export const canRun = computed(() => project.value !== null && project.value.kind !== "saved");
/** A .cu file or a lesson has no frames. */
export const mayDraw = computed(() => ["program", "folder"].includes(project.value?.kind ?? ""));
export const looksForNans = stored("nan", false);
export const stopsAtFindings = stored("checks", false);

/** From the click until the server has the job. */
export const isStarting = signal(false);

let settingsSent = Promise.resolve<unknown>(null);

export function changeSettings(change: Partial<Settings>): void {
  settingsSent = settingsSent.then(() => attempt(call("settings", change)));
}

// Breakpoints catch up with the edits when gdb ends, so that comes before the next build.
async function endDebugging(): Promise<boolean> {
  if (!(await attempt(call("stop", {})))) return false;
  while (isDebugging.value && !outage.value) await new Promise((done) => setTimeout(done, 20));
  return !isDebugging.value;
}

type Goal = Pick<Routes["start"][0], "until" | "frame">;

/** Saves every file first, and starts nothing if one cannot be saved. Gives the job's number. */
export async function start(action: Action, goal: Goal = {}): Promise<number | undefined> {
  if (isStarting.value) return;
  isStarting.value = true;
  notice.value = null;
  try {
    if (!(await saveFiles())) return;
    await refreshFiles();
    if (isDebugging.value && !(await endDebugging())) return;
    const checks = action === "debug" && (goal.until !== undefined || stopsAtFindings.value);
    const nan = looksForNans.value && (checks || action === "check");
    for (const document of documents.value) document.markBuilt();
    await Promise.all([breakpointsSent(), settingsSent]);
    showPanel("Output");
    return (await attempt(call("start", { action, checks, nan, ...goal })))?.job;
  } finally {
    isStarting.value = false;
  }
}

export function stop(): void {
  void attempt(call("stop", {}));
}

export function move(how: Move): void {
  notice.value = null;
  void breakpointsSent().then(() => attempt(call("move", { move: how })));
}

export function followJobs(): void {
  onChange(findingsCount, (count) => {
    for (const document of documents.value) document.markResult("checked");
    if (count > 0 && job.value?.action === "check") shownView.value = "Findings";
  });
  onChange(profileCount, (count) => {
    for (const document of documents.value) document.markResult("profiled");
    if (count > 0 && job.value?.action === "profile") shownView.value = "Profile";
  });
  effect(() => {
    const first = report.value?.findings.find(({ severity }) => severity === "error");
    if (!first || debug.peek()) return;
    queueMicrotask(() => {
      const [at] = placesOf(first);
      if (job.value?.action === "verify") shownView.value = "Findings";
      if (at?.line) void revealLine("checked", at.file, at.line);
    });
  });

  onChange(profile, (now) => {
    const at = now?.advice.find(({ place }) => place.line)?.place;
    if (at && !debug.value) void revealLine("profiled", at.file, at.line);
  });

  const endedJob = computed(() => (job.value?.phase === "ended" ? job.value.id : 0));
  onChange(endedJob, (id) => {
    if (id === 0) return;
    void listFiles();
    if (shownView.value === "Frame") isViewMaximized.value = false;
    if (job.value?.outcome !== "exited") showPanel("Output");
    const error = diagnostics.value.find(({ severity }) => severity === "error");
    if (job.value?.outcome === "build-failed" && error)
      void revealLine("built", error.file, error.line);
  });

  let jobShown = 0;
  const kernelJob = computed(() => (debug.value?.focus ? (job.value?.id ?? 0) : 0));
  onChange(kernelJob, (id) => {
    if (id === 0 || id === jobShown) return;
    jobShown = id;
    if (shownView.value !== "Memory" && !debug.value?.capture) shownView.value = "Threads";
  });

  // A new frame gets the whole window, and a stop in one of its shaders brings the source back.
  const captured = computed(() => debug.value?.capture?.serial);
  onChange(captured, (serial) => {
    if (!serial) return;
    shownView.value = "Frame";
    isViewMaximized.value = true;
  });
  const shaderStop = computed(() => debug.value?.capture && debug.value.focus?.invocation);
  onChange(shaderStop, (invocation) => invocation && (isViewMaximized.value = false));

  effect(() => {
    const frame = debug.value?.state === "stopped" ? debug.value.frame : null;
    const file = frame?.file;
    if (debug.value?.capture?.standing === "held") return;
    if (file) queueMicrotask(() => void revealLine("built", file, frame.line));
  });
}
