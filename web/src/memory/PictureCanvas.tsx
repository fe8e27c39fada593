// A picture of samples, which tells the value under the pointer and can be dragged.
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { Canvas } from "../drawing/canvas";
import { pointOf, type Pen, type Size } from "../drawing/geometry";
import type { Palette } from "../drawing/palette";
import { Tooltip, type Pointer } from "../drawing/Tooltip";
import { cellText, cellTypes } from "./cell_types";
import { subscript, type Position } from "./matrix";
import { pictureMargin, sampleAt, ticksOf, type Picture } from "./picture";
import { drawPlot } from "./plot";
import { drawRaster } from "./raster";
import { cellBehind, markNames, marks, marksOf, positionAt, type Samples } from "./samples";

interface Props {
  name: string;
  size: Size;
  picture: Picture;
  onDrag: (right: number, down: number) => void;
  onChoose: (position: Position) => void;
}

export function valueText({ bytes, matrix: { type } }: Samples, sample: number): string {
  return bytes.map((channel) => cellText(channel, sample * cellTypes[type].size, type)).join(", ");
}

function drawPicture(pen: Pen, colours: Palette, picture: Picture): void {
  const { across, matrix } = picture.samples;
  pen.translate(pictureMargin.left, pictureMargin.top);
  (picture.mode === "Plot" ? drawPlot : drawRaster)(pen, colours, picture);
  pen.fillStyle = colours.muted;
  pen.textAlign = "center";
  for (const [column, x] of ticksOf(across, 24 + 7 * String(matrix.columns).length)) {
    pen.fillText(String(column), x, -pictureMargin.top / 2);
  }
}

export function PictureCanvas({ name, size, picture, onDrag, onChoose }: Props): JSX.Element {
  const { samples, mode, marked, chosen, source } = picture;
  const [pointer, setPointer] = useState<Pointer & { x: number; y: number }>();
  const drag = useRef<{ last: Pointer; moved: boolean }>();
  const pointed = pointer && sampleAt(picture, pointer);
  const hidden = samples.tileFlags[pointed ?? -1] & ~samples.flags[pointed ?? -1] & marked;
  const beside = marks.filter((mark) => mark & hidden).map((mark) => markNames[mark]);

  function onPointerMove(event: PointerEvent): void {
    const held = drag.current;
    const { clientX, clientY } = event;
    setPointer(held?.moved ? undefined : { clientX, clientY, ...pointOf(event) });
    if (!held) return;
    const [right, down] = [clientX - held.last.clientX, clientY - held.last.clientY];
    if (!held.moved && Math.hypot(right, down) < 4) return;
    drag.current = { last: event, moved: true };
    onDrag(right, down);
  }
  function onPointerUp(event: PointerEvent): void {
    const sample = sampleAt(picture, pointOf(event));
    if (drag.current?.moved === false && sample !== undefined) {
      // The search is refused while the program runs.
      void cellBehind(samples, sample, marked)
        .catch(() => positionAt(samples, sample))
        .then(onChoose);
    }
    drag.current = undefined;
  }

  // Pointing draws nothing anew.
  const canvas = useMemo(
    () => <Canvas {...size} draw={(pen, colours) => drawPicture(pen, colours, picture)} />,
    [samples, mode, marked, chosen, source, size.width, size.height],
  );
  return (
    <div
      class="mv-picture"
      role="img"
      aria-label={mode}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        drag.current = { last: event, moved: false };
      }}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
      onPointerCancel={() => (drag.current = undefined)}
      onPointerLeave={() => setPointer(undefined)}
    >
      {canvas}
      {pointed !== undefined && (
        <Tooltip at={pointer!}>
          <code>
            {source?.describe(samples, pointed) ??
              `${name}${subscript(samples.matrix, positionAt(samples, pointed))} = ${valueText(samples, pointed)}`}
          </code>{" "}
          <span class="dw-muted">{marksOf(samples.flags[pointed]).join(", ")}</span>
          {beside.length > 0 && <div>Beside it: {beside.join(", ")}. A click goes there.</div>}
        </Tooltip>
      )}
    </div>
  );
}
