// A picture of a finding, for the kinds where one says more than the words.
import { describeThread, placesOf, type Finding, type Location } from "./report";

const WIDTH = 480;

/** A shader's command and frame are in the words below the picture. */
const who = (at: Location): string => describeThread(at).split(", in ")[0];

function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** From one point to another, with its head at the second. */
function Arrow(props: { from: [number, number]; to: [number, number] }) {
  const [[x0, y0], [x1, y1]] = [props.from, props.to];
  const degrees = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
  return (
    <g class="arrow" transform={`translate(${x1} ${y1}) rotate(${degrees})`}>
      <path d={`M${-Math.hypot(x1 - x0, y1 - y0)} 0H-1M-7-4l6 4-6 4`} />
    </g>
  );
}

function Box(props: { x: number; y: number; width: number; look: string; lines: string[] }) {
  const { x, y, width, lines } = props;
  return (
    <g class={props.look}>
      <rect x={x - width / 2} y={y} width={width} height={12 + 16 * lines.length} rx="5" />
      {lines.map((line, index) => (
        <text x={x} y={y + 18 + 16 * index}>
          {clipped(line, Math.floor(width / 6.6))}
        </text>
      ))}
    </g>
  );
}

function Figure(props: { height: number; label: string; children: preact.ComponentChildren }) {
  return (
    <svg
      class="picture"
      viewBox={`0 0 ${WIDTH} ${props.height}`}
      role="img"
      aria-label={props.label}
    >
      {props.children}
    </svg>
  );
}

/** The buffer's two ends as cells, and the cell that was touched outside them. Null is a gap. */
function cellsAround(index: number, length: number): (number | null)[] {
  const wanted = [0, 1, length - 2, length - 1].filter((at) => at >= 0 && at < length);
  if (index === length + 1 || index === -2) wanted.push(index < 0 ? -1 : length);
  const sorted = [...new Set([...wanted, index])].sort((a, b) => a - b);
  return sorted.flatMap((at, place) =>
    place > 0 && at > sorted[place - 1] + 1 ? [null, at] : [at],
  );
}

function StrayAccess(props: { name: string; index: number; length: number; by: Location }) {
  const { index, length, by } = props;
  const cells = cellsAround(index, length);
  const width = Math.min(64, (WIDTH - 20) / cells.length);
  const middle = (place: number) => WIDTH / 2 + (place - (cells.length - 1) / 2) * width;
  const [left, right] = [middle(cells.indexOf(0)), middle(cells.indexOf(length - 1))];
  const hit = middle(cells.indexOf(index));
  const look = (at: number) => (at === index ? "bad" : at >= 0 && at < length ? "first" : "absent");
  const number = (at: number) => (Math.abs(at) < 1e7 ? String(at) : at.toExponential(1));
  return (
    <Figure height={100} label={`Index ${index} of an array of ${length}`}>
      <text class="bad" x={Math.min(Math.max(hit, 125), WIDTH - 125)} y="13">
        {`${by.what} by ${who(by)}`}
      </text>
      <Arrow from={[hit, 19]} to={[hit, 39]} />
      {cells.map((at, place) =>
        at === null ? (
          <text x={middle(place)} y="58">
            · · ·
          </text>
        ) : (
          <Box x={middle(place)} y={41} width={width - 3} look={look(at)} lines={[number(at)]} />
        ),
      )}
      <path class="brace" d={`M${left - width / 2 + 2} 73v5H${right + width / 2 - 2}v-5`} />
      <text
        x={(left + right) / 2}
        y="94"
      >{`${clipped(props.name, 24)} has ${length} elements`}</text>
    </Figure>
  );
}

function Race({ cell, sides }: { cell: string; sides: Location[] }) {
  return (
    <Figure height={104} label={`Two accesses to ${cell}`}>
      {sides.map((side, index) => {
        const [x, inward] = index === 0 ? [92, 1] : [WIDTH - 92, -1];
        const ends: [number, number][] = [
          [x, 48],
          [WIDTH / 2 - inward * 84, 86],
        ];
        const [from, to] = side.role === "read" ? ends.toReversed() : ends;
        const lines = [who(side) || side.function, `${side.role} at line ${side.line}`];
        return (
          <>
            <Box x={x} y={1} width={180} look={index === 0 ? "first" : "second"} lines={lines} />
            <Arrow from={from} to={to} />
          </>
        );
      })}
      <text class="bad" x={WIDTH / 2} y="20">
        which comes
      </text>
      <text class="bad" x={WIDTH / 2} y="36">
        first?
      </text>
      <Box x={WIDTH / 2} y={73} width={160} look="bad" lines={[cell]} />
    </Figure>
  );
}

function PartedWays({ sides }: { sides: Location[] }) {
  return (
    <Figure height={88} label="Two threads at different barriers">
      {sides.map((side, index) => {
        const [x, look] = index === 0 ? [125, "first"] : [WIDTH - 125, "second"];
        return (
          <>
            <Box x={x} y={1} width={190} look={look} lines={[who(side)]} />
            <Arrow from={[x, 32]} to={[x, 56]} />
            <Box x={x} y={58} width={190} look="bad" lines={[`waits at line ${side.line}`]} />
          </>
        );
      })}
      <text class="bad" x={WIDTH / 2} y="76">
        ≠
      </text>
    </Figure>
  );
}

function Lifetime({ steps }: { steps: Location[] }) {
  return (
    <Figure height={46} label="Allocated, freed, and then used">
      {steps.map(({ what = "", line }, index) => (
        <>
          {index > 0 && <Arrow from={[170 * index - 28, 23]} to={[170 * index - 2, 23]} />}
          <Box
            x={70 + 170 * index}
            y={1}
            width={136}
            look={["first", "absent", "bad"][index]}
            lines={[what, `line ${line}`]}
          />
        </>
      ))}
    </Figure>
  );
}

export function Picture({ finding }: { finding: Finding }) {
  const places = placesOf(finding);
  const [first, second] = places;
  const name = /`([^`]+)`/.exec(finding.message)?.[1];
  const withRole = (role: string) => places.find((place) => place.role === role);
  const { element } = finding;

  if (finding.kind === "out-of-bounds" && element?.length && first?.thread) {
    return <StrayAccess name={name ?? "the buffer"} {...element} by={first} />;
  }
  if (finding.kind === "race" && second && second.role !== "launch") {
    const cell = name && element && !name.endsWith("]") ? `${name}[${element.index}]` : name;
    return (
      <Race cell={cell ?? finding.memory?.address ?? "the same bytes"} sides={[first, second]} />
    );
  }
  if (first?.role === "barrier" && second?.role === "barrier" && first.line !== second.line) {
    return <PartedWays sides={[first, second]} />;
  }
  const [allocation, free] = [withRole("allocation"), withRole("free")];
  if (finding.kind === "use-after-free" && allocation && free) {
    return <Lifetime steps={[allocation, free, first]} />;
  }
  return null;
}
