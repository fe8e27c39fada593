// What each source line costs, summed over kernels, and the measures by which it can be shaded.
import { brief, duration, percent } from "../../drawing/format";
import { greatest, sum, timeLabel, weightOf } from "../profile";
import type { Counts, Kernel, Line, Place, Profile } from "../profile";

export interface LineCosts {
  place: Place;
  // One for each kernel that has code here.
  parts: Line[];
  calls: number;
  callTime: number;
}

// By file, then by line.
export type Files = Map<string, Map<number, LineCosts>>;

export const globalSectors = (c: Counts): number =>
  c.global_load_sectors + c.global_store_sectors + c.global_atomic_sectors;
export const globalRequests = (c: Counts): number =>
  c.global_load_requests + c.global_store_requests + c.global_atomic_requests;
export const bankConflicts = (c: Counts): number =>
  c.shared_load_conflicts + c.shared_store_conflicts + c.shared_atomic_conflicts;
const wastedSectors = (c: Counts): number =>
  c.global_load_sectors +
  c.global_store_sectors -
  (c.global_load_ideal_sectors + c.global_store_ideal_sectors);

export interface Measure {
  name: string;
  of: (line: LineCosts) => number;
  text: (value: number, total: number) => string;
}

function counted(name: string, of: (counts: Counts, line: Line) => number): Measure {
  return { name, of: ({ parts }) => sum(parts, (part) => of(part.counts, part)), text: brief };
}

// Each line's share of its kernel's weight.
function weightsOfLines(profile: Profile, kernels: Kernel[]): Map<Line, number> {
  const weights = new Map<Line, number>();
  for (const kernel of kernels) {
    const scale = weightOf(profile, kernel) / (kernel.derived.cost || 1);
    for (const line of kernel.lines) weights.set(line, scale * line.derived.cost);
  }
  return weights;
}

export function measuresOf(profile: Profile): Measure[] {
  const weights = weightsOfLines(profile, profile.kernels);
  return [
    { ...counted("Cost", (_, line) => weights.get(line)!), text: (v, total) => percent(v / total) },
    counted("Instructions", (c) => c.instructions),
    counted("Global sectors", globalSectors),
    counted("Wasted sectors", wastedSectors),
    counted("Bank conflicts", bankConflicts),
    counted("Divergent branches", (c) => c.divergent_branches),
    counted("Idle lanes", (c) => 32 * c.instructions - c.thread_instructions),
    counted("Atomic collisions", (c) => c.global_atomic_collisions + c.shared_atomic_collisions),
    counted("Local bytes", (c) => c.local_load_bytes + c.local_store_bytes),
    counted("Flops", (_, line) => line.derived.flops),
    counted("Double flops", (_, line) => line.derived.double_flops),
    { name: `${timeLabel(profile)} in API calls`, of: (line) => line.callTime, text: duration },
    { name: "API calls", of: (line) => line.calls, text: brief },
  ];
}

export interface Calls {
  place: Place;
  calls: number;
  callTime: number;
}

// This reads every activity.
export function callsByPlace(profile: Profile): Calls[] {
  const { kind, place, duration } = profile.activities;
  const call = profile.activity_kinds.indexOf("call");
  const totals = profile.places.map((place) => ({ place, calls: 0, callTime: 0 }));
  for (let i = 0; i < kind.length; i++) {
    if (kind[i] !== call || place[i] < 0) continue;
    totals[place[i]].calls++;
    totals[place[i]].callTime += duration[i];
  }
  return totals;
}

export function costsByFile(kernels: Kernel[], hostLines: Calls[]): Files {
  const files: Files = new Map();
  function at(place: Place): LineCosts {
    const lines = files.get(place.file) ?? new Map<number, LineCosts>();
    const line = lines.get(place.line) ?? { place, parts: [], calls: 0, callTime: 0 };
    files.set(place.file, lines.set(place.line, line));
    return line;
  }
  for (const kernel of kernels) for (const line of kernel.lines) at(line.place).parts.push(line);
  for (const { place, calls, callTime } of hostLines) {
    at(place).calls += calls;
    at(place).callTime += callTime;
  }
  return files;
}

export function summedCounts(parts: Line[]): Counts {
  const names = Object.keys(parts[0]?.counts ?? {});
  return Object.fromEntries(names.map((name) => [name, sum(parts, (part) => part.counts[name])]));
}

export function hottestPlace(profile: Profile, kernels: Kernel[]): Place | undefined {
  return greatest(weightsOfLines(profile, kernels), ([, weight]) => weight)?.[0].place;
}

// The line that the page opens at.
export function firstPlace(profile: Profile): Place | undefined {
  const advised = profile.advice.find((advice) => advice.place.file)?.place;
  return advised ?? hottestPlace(profile, profile.kernels) ?? profile.places[0];
}
