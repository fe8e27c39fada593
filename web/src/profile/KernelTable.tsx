// The kernels side by side, and the chosen one's launch shapes and counts.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { brief, bytes, count, dimensions, duration, percent, ratio } from "../drawing/format";
import { CountList } from "./CountList";
import {
  hasCounts,
  occupancyText,
  sum,
  timeLabel,
  type Kernel,
  type Profile,
  type Shape,
} from "./profile";
import { SortedTable, type Column } from "./SortedTable";
import { bankConflicts, globalRequests, globalSectors } from "./source/line_costs";
import { longestLaunch } from "./timeline/activity";

interface Props {
  profile: Profile;
  chosen: number | null;
  onChoose: (kernel: number | null) => void;
  onActivity: (index: number) => void;
}

function countColumns({ kernels, clock }: Profile): Column<Kernel>[] {
  const cost = sum(kernels, (k) => k.derived.cost);
  const columns: Column<Kernel>[] = [
    {
      title: "Cost",
      meaning: "Its part of all kernels' counts, weighed into one number. It is not a time.",
      value: (k) => k.derived.cost / (cost || 1),
      text: percent,
      share: (k) => k.derived.cost / cost,
    },
    { title: "Instructions", value: (k) => k.counts.instructions, text: brief },
    {
      title: "Active lanes",
      meaning: "The part of a warp's lanes that is active in the mean instruction",
      value: (k) => k.derived.active_lanes,
      text: percent,
    },
    {
      title: "Sectors/request",
      meaning: "32-byte sectors for each global access by a warp. 32 floats side by side take 4.",
      value: (k) => globalSectors(k.counts) / globalRequests(k.counts) || null,
      text: ratio,
    },
    { title: "Bank conflicts", value: (k) => bankConflicts(k.counts), text: brief },
    {
      title: "Flop/byte",
      meaning: "Floating-point operations for each byte of global traffic, before any cache",
      value: (k) => k.derived.intensity,
      text: ratio,
    },
  ];
  // The costs of single launches are no parts of a whole.
  return columns.slice(clock === "gpu" ? 1 : 0).map((column) => ({
    ...column,
    value: (k) => (k.counted_launches > 0 ? column.value(k) : null),
  }));
}

const shapeColumns: Column<Shape>[] = [
  {
    title: "Grid",
    value: (s) => s.grid[0] * s.grid[1] * s.grid[2],
    text: (_, s) => dimensions(s.grid),
  },
  {
    title: "Block",
    value: (s) => s.block[0] * s.block[1] * s.block[2],
    text: (_, s) => dimensions(s.block),
  },
  { title: "Registers", value: (s) => s.registers },
  {
    title: "Occupancy",
    meaning: "The part of a multiprocessor's warps that the kernel can fill",
    value: (s) => s.occupancy?.fraction ?? null,
    text: (_, s) => occupancyText(s),
  },
];

function kernelColumns(profile: Profile): Column<Kernel>[] {
  const usual = new Map<Kernel, Shape>();
  for (const shape of profile.shapes) {
    const kernel = profile.kernels[shape.kernel];
    if (shape.launches > (usual.get(kernel)?.launches ?? -1)) usual.set(kernel, shape);
  }
  const ofUsualShape = (column: Column<Shape>): Column<Kernel> => ({
    title: column.title,
    meaning: `${column.meaning ?? column.title}, in its most frequent launch shape`,
    value: (k) => (usual.has(k) ? column.value(usual.get(k)!) : null),
    text: (value, k) => (column.text ?? count)(value, usual.get(k)!),
  });
  const time = sum(profile.kernels, (k) => k.time);
  const timeColumn: Column<Kernel> = {
    title: timeLabel(profile),
    value: (k) => k.time,
    text: duration,
  };
  const trueTimes: Column<Kernel>[] = [
    { ...timeColumn, share: (k) => k.time / time },
    { title: "Mean", value: (k) => (k.launches ? k.time / k.launches : null), text: duration },
  ];
  return [
    { title: "Kernel", value: (k) => k.short_name, whole: (k) => k.name },
    { title: "Launches", value: (k) => k.launches },
    ...(profile.clock === "gpu" ? trueTimes : []),
    ...(hasCounts(profile) ? countColumns(profile) : []),
    ...shapeColumns.map(ofUsualShape),
    ...(profile.clock === "gpu" ? [] : [timeColumn]),
  ];
}

function KernelDetails({ profile, index, onActivity }: Props & { index: number }): JSX.Element {
  const kernel = profile.kernels[index];
  const shapes = useMemo(() => profile.shapes.filter((s) => s.kernel === index), [index]);
  const columns: Column<Shape>[] = [
    ...shapeColumns,
    { title: "Limited by", value: (s) => s.occupancy?.limiter.replace("-", " ") ?? "–" },
    { title: "Shared memory", value: (s) => s.static_shared + s.dynamic_shared, text: bytes },
    { title: "Launches", value: (s) => s.launches },
    { title: timeLabel(profile), value: (s) => s.time, text: duration },
  ];
  return (
    <div class="pf-card" role="group" aria-label="Chosen kernel">
      <code class="pf-name">{kernel.name}</code>
      {kernel.launches > 0 && (
        <button class="pf-link pf-more" onClick={() => onActivity(longestLaunch(profile, index))}>
          Show its longest launch in the timeline
        </button>
      )}
      {shapes.length > 0 && (
        <SortedTable label="Launch shapes" rows={shapes} columns={columns} sortBy="Launches" />
      )}
      {kernel.counted_launches > 0 && kernel.counted_launches < kernel.launches && (
        <p class="pf-note">The counts are of {count(kernel.counted_launches)} of its launches.</p>
      )}
      <CountList profile={profile} counts={kernel.counts} />
    </div>
  );
}

export function KernelTable(props: Props): JSX.Element {
  const { profile, chosen, onChoose } = props;
  const { kernels } = profile;
  const columns = useMemo(() => kernelColumns(profile), [profile]);
  if (kernels.length === 0) return <p class="pf-empty">The program launched no kernel.</p>;
  const byCost = profile.clock === "software" && hasCounts(profile);
  return (
    <>
      <SortedTable
        label="Kernels"
        rows={kernels}
        columns={columns}
        sortBy={byCost ? "Cost" : timeLabel(profile)}
        chosen={kernels[chosen ?? -1]}
        onChoose={(k) => onChoose(k === kernels[chosen ?? -1] ? null : kernels.indexOf(k))}
      />
      {chosen !== null && <KernelDetails {...props} index={chosen} />}
    </>
  );
}
