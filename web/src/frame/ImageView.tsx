// One image, in the memory view's viewport: its levels, layers and channels, and the range of values
// that runs from black to white.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Debug, FrameImage } from "../api/types";
import { Choice, Field } from "../drawing/controls";
import { HeatScale, type Range } from "../drawing/heat";
import { positionAt, type Samples } from "../memory/samples";
import type { Source } from "../memory/source";
import { Viewport } from "../memory/Viewport";
import * as texels from "./texels";
import type { Channels, Pixel, Sheet } from "./texels";

/** What is left out has its default. */
export interface Look {
  level?: number;
  layer?: number;
  channels?: Channels;
  range?: Range | "fit";
  marksChanges?: boolean;
}

interface Props {
  debug: Debug;
  sheet: Sheet;
  /** The same attachment before the step, if it is one. */
  before: FrameImage | undefined;
  look: Look;
  pixel: Pixel | null;
  onLook: (change: Look) => void;
  onPixel: (pixel: Pixel | null) => void;
}

const faces = ["+X", "−X", "+Y", "−Y", "+Z", "−Z"];
// A texel for each pixel of the screen, up to a large window.
const detail = { mostSamples: 600_000, finest: 0.7 };

/** The look's level and layer, as far as the image has them. */
export function placeIn(image: FrameImage, look: Look): [number, number] {
  const level = Math.min(look.level ?? 0, image.levels.length - 1);
  return [level, Math.min(look.layer ?? 0, texels.layersAt(image, level) - 1)];
}

function NumberChoice(props: {
  label: string;
  count: number;
  value: number;
  textOf: (number: number) => string;
  onChange: (number: number) => void;
}): JSX.Element | null {
  if (props.count < 2) return null;
  return (
    <label>
      {props.label}
      <select value={props.value} onChange={(event) => props.onChange(+event.currentTarget.value)}>
        {Array.from({ length: props.count }, (_, number) => (
          <option value={number}>{props.textOf(number)}</option>
        ))}
      </select>
    </label>
  );
}

export function ImageView(props: Props): JSX.Element {
  const { debug, sheet, before, look, pixel, onLook } = props;
  const { image, width, height } = sheet;
  const [level, layer] = placeIn(image, look);
  const offered = texels.channelChoices.slice(0, image.channels + 1);
  const channels = offered.find((each) => each === look.channels) ?? "RGB";
  const range = look.range ?? (texels.fitsByDefault(image) ? "fit" : texels.unitRange);
  const earlier = look.marksChanges && before ? texels.sheetOf(before) : undefined;
  const rangeIn = (samples: Samples): Range =>
    range === "fit" ? texels.fittedRange(samples, channels) : range;

  const source = useMemo(
    (): Source => ({
      key: [sheet.picture, sheet.top, earlier?.picture],
      detail,
      fetch: (down, across) => texels.fetchTexels(sheet, down, across, earlier),
      painter: (samples) => texels.painter(samples, channels, rangeIn(samples)),
      legend: (samples) => <HeatScale range={rangeIn(samples)} grey />,
      describe(samples, sample) {
        const { row, column } = positionAt(samples, sample);
        const texel = texels.texelAt(image, samples, sample);
        return `(${column}, ${row}) = ${texels.texelText(image.type, texel)}`;
      },
    }),
    [sheet.picture, sheet.top, earlier?.picture, channels, range],
  );
  const chosen = useMemo(() => pixel && { address: pixel.y * width + pixel.x }, [pixel, width]);

  function enterRange(text: string): string | void {
    if (!text) return onLook({ range: undefined });
    const [least, most, ...more] = text.split(/[\s,]+/).map(Number);
    if (more.length > 0 || !Number.isFinite(most - least) || least === most) {
      return "Give the values of black and of white, such as 0, 1.";
    }
    onLook({ range: { least, most } });
  }
  const layerText = (number: number): string =>
    image.isCube ? `${number}: ${faces[number % 6]}` : String(number);

  return (
    <>
      <div class="dw-bar" role="group" aria-label="Look">
        {image.channels > 1 && (
          <Choice
            label="Channels"
            options={offered}
            value={channels}
            onChange={(channels) => onLook({ channels })}
          />
        )}
        <NumberChoice
          label="Level"
          count={image.levels.length}
          value={level}
          textOf={(at) =>
            `${at}: ${texels.sizeAt(image.width, at)}×${texels.sizeAt(image.height, at)}`
          }
          onChange={(level) => onLook({ level })}
        />
        <NumberChoice
          label={image.isVolume ? "Slice" : "Layer"}
          count={texels.layersAt(image, level)}
          value={layer}
          textOf={layerText}
          onChange={(layer) => onLook({ layer })}
        />
        <Field
          label="Range"
          title="The values of black and of white"
          value={range === "fit" ? "" : `${range.least}, ${range.most}`}
          placeholder="fitted"
          characters={6}
          onEnter={enterRange}
        />
        <label title="Stretch the values that are on the screen from black to white">
          <input
            type="checkbox"
            checked={range === "fit"}
            onChange={() => onLook({ range: range === "fit" ? texels.unitRange : "fit" })}
          />
          Stretch
        </label>
        {before && (
          <label title="Outline the pixels that differ from the step before">
            <input
              type="checkbox"
              checked={look.marksChanges ?? false}
              onChange={() => onLook({ marksChanges: !look.marksChanges })}
            />
            Changes
          </label>
        )}
      </div>
      <Viewport
        key={[image.name, width, height, image.type, image.channels].join()}
        debug={debug}
        name={image.name}
        matrix={texels.matrixOf(sheet)}
        mode="Image"
        source={source}
        chosen={chosen}
        onChoose={(cell) =>
          props.onPixel(cell && { x: cell.address % width, y: Math.floor(cell.address / width) })
        }
      >
        <span class="dw-muted">
          {width}×{height} {image.format}
          {image.binding && `, set ${image.binding[0]}, binding ${image.binding[1]}`}
        </span>
      </Viewport>
    </>
  );
}
