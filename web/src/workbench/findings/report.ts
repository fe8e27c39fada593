// The checker's report, as docs/reports.md describes its JSON.
import { signal } from "@preact/signals";
import type { Dim3, Path } from "../../api/types";
import { plural } from "../../drawing/format";
import { documentAt, files } from "../editor/documents";
import { fetched } from "../results";
import { findingsCount } from "../store";

export interface Location {
  role: string;
  file: Path;
  line: number;
  function: string;
  place: number;
  source?: string;
  side?: "host" | "device";
  what?: string;
  block?: Dim3;
  thread?: Dim3;
  invocation?: string;
}

export interface Finding {
  kind: string;
  severity: "error" | "warning";
  message: string;
  count: number;
  locations: Location[];
  notes: string[];
  help: string;
  memory?: { space: string; object: string; address: string; size: number };
  element?: { index: number; length: number };
}

export interface Report {
  summary: {
    errors: number;
    warnings: number;
    suppressed: number;
    launches_checked: number;
    kernels_without_lines: string[];
    not_checked: string[];
    incomplete: string[];
  };
  findings: Finding[];
}

export const report = fetched<Report>("findings", findingsCount);

/** The finding that was last picked in the editor, for the list to scroll to. */
export const picked = signal<{ index: number } | null>(null);

/** One for each place: what happened there, at its innermost frame in the user's own files. */
export function placesOf({ locations }: Finding): Location[] {
  const isOwn = ({ file }: Location) =>
    documentAt(file) !== undefined || files.value.files.some(({ path }) => path === file);
  return [...new Set(locations.map(({ place }) => place))].map((place) => {
    const frames = locations.filter((frame) => frame.place === place);
    const { file, line, function: name, source } = frames.find(isOwn) ?? frames[0];
    return { ...frames[0], file, line, function: name, source };
  });
}

export function describeThread({ thread, block, side, invocation }: Location): string {
  if (invocation) return invocation;
  const short = (at: Dim3) => (at[2] ? `(${at})` : at[1] ? `(${at[0]},${at[1]})` : String(at[0]));
  if (!thread || !block) return side === "host" ? "the host" : "";
  return `thread ${short(thread)} of block ${short(block)}`;
}

export function describeSummary({ errors, warnings, launches_checked }: Report["summary"]): string {
  const found = [errors ? plural(errors, "error") : "No errors"];
  if (warnings) found.push(plural(warnings, "warning"));
  const launches = plural(launches_checked, "launch", "launches");
  return (
    found.join(" and ") + (launches_checked ? ` in ${launches}` : ", and no kernel was launched")
  );
}
