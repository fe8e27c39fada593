// The visible part of a matrix: scrolling and zooming it, fetching it, and its legend.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Debug } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { useSize } from "../drawing/canvas";
import { clamp, pointOf } from "../drawing/geometry";
import { Framing, home } from "./camera";
import { Legend, marked } from "./Legend";
import { addressOf, positionOf, type Matrix, type Mode, type Position } from "./matrix";
import { PictureCanvas } from "./PictureCanvas";
import { pictureMargin } from "./picture";
import { fetchSamples, sampleOf } from "./samples";
import { Scrollbar } from "./Scrollbar";
import type { Source } from "./source";
import { labelWidth, tableRowHeight, textsOf, ValueTable, widthOf } from "./ValueTable";

// Each new one is brought into view.
export interface Chosen {
  address: number;
}

interface Props {
  debug: Debug;
  name: string;
  matrix: Matrix;
  mode: Mode;
  hex?: boolean;
  // Without one, the matrix lies in the device's memory.
  source?: Source;
  chosen: Chosen | null;
  onChoose: (chosen: Chosen | null) => void;
  // For the legend.
  children?: ComponentChildren;
}

const scrollbarWidth = 12;

// Give it a new key when the matrix or the mode changes.
export function Viewport(props: Props): JSX.Element {
  const { debug, name, matrix, mode, hex = false, source } = props;
  const [box, size] = useSize();
  const [wanted, setCamera] = useState(home);
  // Columns only widen, so that they stay put while the table scrolls.
  const [characters, setCharacters] = useState(String(matrix.columns - 1).length + 1);

  const isTable = mode === "Values";
  const margin = isTable ? { left: labelWidth(matrix), top: tableRowHeight } : pictureMargin;
  const room = {
    width: Math.max(1, size.width - margin.left - scrollbarWidth),
    height: Math.max(1, size.height - margin.top - scrollbarWidth),
  };
  const spread = Math.min(widthOf(12), Math.floor(room.width / matrix.columns));
  const tableCell = { width: Math.max(widthOf(characters), spread), height: tableRowHeight };
  const framing = new Framing(matrix, mode, room, tableCell, wanted, source?.detail);
  const { camera, down, across, shown } = framing;

  const answer = useAnswer(
    debug,
    size.width > 0 ? [down, across, source?.key] : null,
    () => source?.fetch(down, across) ?? fetchSamples(matrix, down, across),
    { lasts: source !== undefined },
  );
  const samples = answer.value;
  const texts = useMemo(() => (samples && isTable ? textsOf(samples, hex) : []), [samples, hex]);
  const needed = texts.reduce((most, text) => Math.max(most, text.length), characters);
  useLayoutEffect(() => setCharacters(needed), [needed]);

  const chosen = props.chosen ? positionOf(matrix, props.chosen.address) : undefined;
  const choose = (cell: Position): void => props.onChoose({ address: addressOf(matrix, cell) });
  useLayoutEffect(() => {
    if (chosen && size.width > 0) setCamera(framing.revealing(chosen));
  }, [props.chosen, size.width > 0]);
  const zoom = (factor: number): void =>
    setCamera(framing.zoomed(factor, chosen && framing.pointOf(chosen)));

  function onWheel(event: WheelEvent): void {
    event.preventDefault();
    const { deltaX, deltaY } = event;
    if (!isTable && (event.ctrlKey || event.metaKey)) {
      const { x, y } = pointOf(event);
      const factor = Math.exp(-clamp(deltaY, -50, 50) / 100);
      setCamera(framing.zoomed(factor, { x: x - margin.left, y: y - margin.top }));
    } else {
      const sideways = event.shiftKey || matrix.rows === 1;
      setCamera(sideways ? framing.moved(deltaX + deltaY, 0) : framing.moved(deltaX, deltaY));
    }
  }

  function step(rows: number, columns: number): void {
    const from = chosen ?? { row: down.first - rows, column: across.first - columns };
    choose({
      row: clamp(from.row + rows, 0, matrix.rows - 1),
      column: clamp(from.column + columns, 0, matrix.columns - 1),
    });
  }
  const page = Math.floor(shown.height) * framing.cell.height;
  const keys: Record<string, () => void> = {
    ArrowLeft: () => step(0, -1),
    ArrowRight: () => step(0, 1),
    ArrowUp: () => step(-1, 0),
    ArrowDown: () => step(1, 0),
    PageUp: () => setCamera(framing.moved(0, -page)),
    PageDown: () => setCamera(framing.moved(0, page)),
    Home: () => setCamera({ ...camera, row: 0, column: 0 }),
    End: () => setCamera({ ...camera, row: matrix.rows, column: matrix.columns }),
    Escape: () => props.onChoose(null),
    "+": () => zoom(2),
    "-": () => zoom(0.5),
  };
  function onKeyDown(event: KeyboardEvent): void {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  }

  const common = { name, onChoose: choose };
  return (
    <>
      <div
        class="mv-viewport"
        ref={box}
        role="group"
        aria-label="Cells"
        aria-busy={answer.stale || size.width === 0 || needed > characters}
        tabIndex={0}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
      >
        {answer.error && (
          <p class="dw-message" role="alert">
            {answer.error}
          </p>
        )}
        {samples && isTable && (
          <ValueTable {...common} {...{ samples, texts, chosen }} marked={marked.value} />
        )}
        {samples && !isTable && (
          <PictureCanvas
            {...common}
            size={size}
            picture={{
              mode,
              samples,
              room,
              source,
              marked: marked.value,
              chosen: sampleOf(samples, chosen),
            }}
            onDrag={(right, down) => setCamera(framing.moved(-right, -down))}
          />
        )}
        <Scrollbar
          upright
          pixels={size.height - scrollbarWidth}
          cells={matrix.rows}
          shown={Math.floor(shown.height + 1e-6)}
          first={camera.row}
          onScroll={(row) => setCamera({ ...camera, row })}
        />
        <Scrollbar
          upright={false}
          pixels={size.width - scrollbarWidth}
          cells={matrix.columns}
          shown={Math.floor(shown.width + 1e-6)}
          first={camera.column}
          onScroll={(column) => setCamera({ ...camera, column })}
        />
      </div>
      <Legend samples={samples} mode={mode} source={source}>
        {!isTable && (
          <span class="dw-choice mv-zoom">
            <button aria-label="Zoom out" disabled={camera.magnification <= 1} onClick={keys["-"]}>
              −
            </button>
            <button aria-label="Zoom in" disabled={!framing.canZoomIn} onClick={keys["+"]}>
              +
            </button>
            <button disabled={camera.magnification <= 1} onClick={() => setCamera(home)}>
              Fit
            </button>
          </span>
        )}
        {props.children}
      </Legend>
    </>
  );
}
