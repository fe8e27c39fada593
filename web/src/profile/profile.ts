// A profile, as docs/profile-format.md defines it.
import { baseName, percent } from "../drawing/format";

export interface Place {
  file: string;
  line: number;
}

export type Counts = Record<string, number>;

export interface Derived {
  flops: number;
  half_flops: number;
  single_flops: number;
  double_flops: number;
  bytes_moved: number;
  intensity: number | null;
  active_lanes: number | null;
  cost: number;
}

export interface Request {
  space: "global" | "shared";
  kind: "load" | "store" | "atomic";
  size: number;
  offsets: (number | null)[];
}

export interface Line {
  place: Place;
  counts: Counts;
  derived: Derived;
  requests: Request[];
}

export interface Kernel {
  name: string;
  short_name: string;
  place: Place;
  launches: number;
  time: number;
  counted_launches: number;
  counts: Counts;
  derived: Derived;
  lines: Line[];
}

export interface Shape {
  kernel: number;
  device: number;
  grid: number[];
  block: number[];
  registers: number | null;
  static_shared: number;
  dynamic_shared: number;
  occupancy: { blocks: number; warps: number; limiter: string; fraction: number } | null;
  launches: number;
  time: number;
}

export interface Device {
  name: string;
  architecture: number;
  bytes_per_second: number;
  single_flops_per_second: number;
  double_flops_per_second: number;
}

export interface Track {
  kind: "thread" | "stream";
  process: number;
  id: number;
  device: number | null;
  context: number;
}

export type ActivityKind = "kernel" | "copy" | "fill" | "graph" | "call" | "range";

export interface Total {
  kind: ActivityKind;
  name: string;
  kernel: number | null;
  count: number;
  time: number;
  least: number;
  most: number;
  bytes: number;
}

export interface Advice {
  kind: string;
  message: string;
  fix: string;
  place: Place;
  kernel: number | null;
  cost: number;
}

type ActivityColumn =
  | "kind"
  | "start"
  | "duration"
  | "track"
  | "subject"
  | "place"
  | "correlation"
  | "bytes"
  | "from"
  | "to";

export interface Profile {
  clock: "software" | "gpu";
  command: string;
  incomplete: string[];
  devices: Device[];
  processes: { pid: number; host: string; command: string; rank: number | null }[];
  tracks: Track[];
  names: string[];
  places: Place[];
  kernels: Kernel[];
  shapes: Shape[];
  totals: Total[];
  advice: Advice[];
  sources: Record<string, string>;
  counters: Record<string, string>;
  activity_kinds: ActivityKind[];
  memory_kinds: string[];
  activities: Record<ActivityColumn, number[]>;
}

export const hasCounts = (profile: Profile): boolean =>
  profile.kernels.some((kernel) => kernel.counted_launches > 0);

// What a kernel weighs against the others. A real GPU's counts are of one launch, however many it
// made, so there that is its true time.
export const weightOf = (profile: Profile, kernel: Kernel): number =>
  profile.clock === "gpu" ? kernel.time : kernel.derived.cost;

// The heading for any time, so that the software GPU's is never taken for a real one's.
export const timeLabel = (profile: Profile): string =>
  profile.clock === "gpu" ? "Time" : "Software time";

// Registers that are not known may hold it lower.
export const occupancyText = ({ occupancy, registers }: Shape): string =>
  (registers === null ? "≤ " : "") + percent(occupancy?.fraction ?? 0);

export const placeText = (place: Place): string => `${baseName(place.file)}:${place.line}`;

export const samePlace = (a: Place, b: Place): boolean => a.file === b.file && a.line === b.line;

export function sum<T>(items: readonly T[], value: (item: T) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}

export function greatest<T>(items: Iterable<T>, value: (item: T) => number): T | undefined {
  let best: T | undefined;
  for (const item of items) if (best === undefined || value(item) > value(best)) best = item;
  return best;
}
