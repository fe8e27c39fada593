// Small pictures of a step's render targets and textures, one of which is chosen.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Debug, FrameImage, LackedImage } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { Canvas } from "../drawing/canvas";
import type { Pen } from "../drawing/geometry";
import type { Axis } from "../memory/camera";
import { drawColours } from "../memory/raster";
import { isKept } from "./steps";
import { fetchTexels, fitsByDefault, fittedRange, painter, sheetOf, unitRange } from "./texels";

export interface Offered {
  image: FrameImage | LackedImage;
  isOutput: boolean;
}

const side = 36;

function Thumbnail({ debug, image }: { debug: Debug; image: FrameImage }): JSX.Element {
  const longest = Math.max(image.width, image.height);
  const step = Math.ceil(longest / (2 * side));
  const axis = (size: number): Axis => {
    return { first: 0, step, count: Math.ceil(size / step), pixels: (side * step) / longest };
  };
  const ask = async () => ({
    fits: fitsByDefault(image),
    samples: await fetchTexels(sheetOf(image), axis(image.height), axis(image.width)),
  });
  const { value } = useAnswer(debug, image.levels[0], ask, { lasts: true });
  return useMemo(() => {
    function draw(pen: Pen): void {
      if (!value) return;
      const { down, across } = value.samples;
      const range = value.fits ? fittedRange(value.samples, "RGB") : unitRange;
      const spare = ({ count, pixels }: Axis): number => Math.max(0, side - count * pixels) / 2;
      pen.translate(spare(across), spare(down));
      drawColours(pen, value.samples, painter(value.samples, "RGB", range));
    }
    return <Canvas width={side} height={side} draw={draw} />;
  }, [value]);
}

export function ImageStrip(props: {
  debug: Debug;
  offered: Offered[];
  chosen: Offered;
  onChoose: (name: string) => void;
}): JSX.Element {
  return (
    <div class="fv-strip" role="group" aria-label="Images">
      {props.offered.map((each) => (
        <button
          key={each.image.name}
          aria-pressed={each === props.chosen}
          onClick={() => props.onChoose(each.image.name)}
        >
          {isKept(each.image) ? <Thumbnail debug={props.debug} image={each.image} /> : <i>?</i>}
          <span>
            {each.image.name} <small>{each.isOutput ? "output" : "input"}</small>
          </span>
        </button>
      ))}
    </div>
  );
}
