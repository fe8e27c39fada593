// Kernels' arithmetic intensity against the device's peaks.
//
// Counts give a kernel's place along the x axis. It is drawn hollow, on its roof, which shows what
// limits it and claims no speed.
import type { JSX } from "preact";
import { useSize } from "../drawing/canvas";
import { perSecond, plural, ratio } from "../drawing/format";
import { hasCounts, weightOf, type Device, type Kernel, type Profile } from "./profile";
import "./roofline.css";
import { kernelSeries } from "./timeline/activity";

interface Props {
  profile: Profile;
  chosen: number | null;
  onChoose: (kernel: number | null) => void;
}

const height = 210;
const margin = { left: 76, right: 12, top: 8, bottom: 34 };
const mostShown = 6;

// A kernel with no global traffic has no bound but arithmetic.
const intensityOf = (kernel: Kernel): number => kernel.derived.intensity ?? Infinity;

// The rate of this kernel's mix of precisions. The peaks for halves and for tensor cores are not
// known, so they count as singles.
function peakFor({ derived }: Kernel, device: Device): number {
  const singles = (derived.flops - derived.double_flops) / device.single_flops_per_second;
  return derived.flops / (singles + derived.double_flops / device.double_flops_per_second);
}

function decades(least: number, most: number, limit: number): number[] {
  const step = Math.ceil((most - least + 1) / limit);
  return Array.from({ length: (most - least) / step + 1 }, (_, i) => 10 ** (least + i * step));
}

function Chart(props: Props & { device: Device; shown: Kernel[] }): JSX.Element {
  const { profile, device, shown } = props;
  const [box, size] = useSize();
  const width = Math.max(240, size.width);
  const { bytes_per_second: bandwidth, single_flops_per_second: peak } = device;
  const powers = shown.map((kernel) => Math.log10(intensityOf(kernel))).filter(Number.isFinite);
  const left = Math.floor(Math.min(-1, ...powers) - 0.1);
  const right = Math.ceil(Math.max(Math.log10(peak / bandwidth) + 1, ...powers) + 0.1);
  const [bottom, top] = [left + Math.log10(bandwidth), Math.log10(peak) + 0.6];
  const x = (intensity: number): number =>
    margin.left +
    ((width - margin.left - margin.right) * (Math.min(Math.log10(intensity), right) - left)) /
      (right - left);
  const y = (rate: number): number =>
    margin.top +
    ((height - margin.top - margin.bottom) * (top - Math.log10(rate))) / (top - bottom);
  const floor = y(10 ** bottom);
  const roof = (rate: number): string =>
    `M${margin.left},${floor} L${x(rate / bandwidth)},${y(rate)} H${x(Infinity)}`;
  const slope = Math.atan2(y(10 * bandwidth) - y(bandwidth), x(10) - x(1)) * (180 / Math.PI);
  const middle = 10 ** ((2 * left + Math.log10(peak / bandwidth)) / 3);

  return (
    <div ref={box}>
      <svg class="pf-roofline" width={width} height={height} role="img" aria-label="Roofline">
        {decades(left, right, width / 60).map((tick) => (
          <g key={tick}>
            <path class="pf-grid" d={`M${x(tick)},${margin.top} V${floor}`} />
            <text x={x(tick)} y={floor + 14} text-anchor={tick === 10 ** right ? "end" : "middle"}>
              {ratio(tick)}
            </text>
          </g>
        ))}
        {decades(Math.ceil(bottom), Math.floor(top), 6).map((tick) => (
          <g key={tick}>
            <path class="pf-grid" d={`M${margin.left},${y(tick)} H${x(Infinity)}`} />
            <text x={margin.left - 5} y={y(tick) + 4} text-anchor="end">
              {perSecond(tick, "flop")}
            </text>
          </g>
        ))}
        <text x={(margin.left + width) / 2} y={height - 4} text-anchor="middle">
          flops for each byte of global traffic
        </text>
        <path class="pf-roof pf-double" d={roof(device.double_flops_per_second)} />
        <path class="pf-roof" d={roof(peak)} />
        <text x={x(Infinity) - 4} y={y(peak) - 8} text-anchor="end">
          float {perSecond(peak, "flop")}
        </text>
        <text x={x(Infinity) - 4} y={y(device.double_flops_per_second) + 15} text-anchor="end">
          double {perSecond(device.double_flops_per_second, "flop")}
        </text>
        <text
          transform={`translate(${x(middle)} ${y(middle * bandwidth)}) rotate(${slope})`}
          y={-13}
          text-anchor="middle"
        >
          memory {perSecond(bandwidth, "B")}
        </text>
        {shown.map((kernel) => {
          const index = profile.kernels.indexOf(kernel);
          const limit = Math.min(peakFor(kernel, device), intensityOf(kernel) * bandwidth);
          return (
            <circle
              key={index}
              cx={x(intensityOf(kernel))}
              cy={y(limit)}
              r={index === props.chosen ? 8 : 5}
              style={{ stroke: `var(--series-${kernelSeries(index)})` }}
              onClick={() => props.onChoose(index)}
            >
              <title>{`${kernel.short_name}: its roof is ${perSecond(limit, "flop")}`}</title>
            </circle>
          );
        })}
      </svg>
    </div>
  );
}

export function Roofline(props: Props): JSX.Element {
  const { kernels, devices } = props.profile;
  if (!hasCounts(props.profile)) {
    return (
      <p class="pf-empty">
        A roofline needs counts of operations and bytes, and this profile has only times.{" "}
        <code>warpglass prof</code> without <code>--gpu</code> counts them.
      </p>
    );
  }
  const device = devices.find(
    (d) => d.bytes_per_second && d.single_flops_per_second && d.double_flops_per_second,
  );
  if (!device) return <p class="pf-empty">This device's peak rates are not known.</p>;
  const computing = kernels.filter((kernel) => kernel.derived.flops > 0);
  if (computing.length === 0) {
    return <p class="pf-empty">No kernel does floating-point arithmetic, so none has a roof.</p>;
  }
  const shown = computing
    .sort((a, b) => weightOf(props.profile, b) - weightOf(props.profile, a))
    .filter((kernel, rank) => rank < mostShown || kernel === kernels[props.chosen ?? -1]);
  const omitted = kernels.length - shown.length;

  return (
    <div class="pf-card">
      <Chart {...props} device={device} shown={shown} />
      <ul class="pf-legend">
        {shown.map((kernel) => {
          const index = kernels.indexOf(kernel);
          const byMemory = intensityOf(kernel) * device.bytes_per_second < peakFor(kernel, device);
          return (
            <li key={index}>
              <i style={{ borderColor: `var(--series-${kernelSeries(index)})` }} />
              <button class="pf-link" title={kernel.name} onClick={() => props.onChoose(index)}>
                {kernel.short_name}
              </button>
              {byMemory ? "memory" : "arithmetic"} roof
            </li>
          );
        })}
      </ul>
      <p class="pf-note">
        A ring is a kernel's ceiling on sm_{device.architecture} if no cache helps, not a measured
        speed.
        {omitted > 0 && ` Left out: ${plural(omitted, "kernel")} with little cost or no flops.`}
      </p>
    </div>
  );
}
