// A captured frame of a Vulkan program: its steps, the images of one, and a pixel's history.
import type { JSX } from "preact";
import { view } from "../api/client";
import type { CapturedFrame, Debug, Path } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { Field, wholeNumbers } from "../drawing/controls";
import { plural } from "../drawing/format";
import { Empty } from "../workbench/shell/controls";
import { job, stored } from "../workbench/store";
import "./frame.css";
import { ImageStrip, type Offered } from "./ImageStrip";
import { ImageView, placeIn, type Look } from "./ImageView";
import { PixelPane } from "./PixelPane";
import { captureFrame, captureKey, captureNext, errand } from "./replays";
import { StepBar } from "./StepBar";
import { StepList } from "./StepList";
import { before, isKept, lastWork } from "./steps";
import { sheetOf, type Pixel } from "./texels";

interface Props {
  debug: Debug | null;
  onOpenSource: (file: Path, line: number) => void;
}

// These outlive the frame, so that the same pixel can be followed into the next.
const chosenStep = stored("frame.step", -1);
const chosenName = stored("frame.image", "");
const chosenPixel = stored<Pixel | null>("frame.pixel", null);
const looks = stored<Record<string, Look>>("frame.looks", {});

const onStep = (step: number): void => void (chosenStep.value = step);
const onPixel = (pixel: Pixel | null): void => void (chosenPixel.value = pixel);

function Contents(props: Props & { debug: Debug; frame: CapturedFrame }): JSX.Element {
  const { debug, frame } = props;
  const at = chosenStep.value in frame.steps ? chosenStep.value : lastWork(frame);
  const step = frame.steps[at];
  const offered: Offered[] = [...step.outputs, ...step.inputs].map((index, place) => ({
    image: frame.images[index],
    isOutput: place < step.outputs.length,
  }));
  const chosen = offered.find(({ image }) => image.name === chosenName.value) ?? offered.at(0);
  const image = chosen && isKept(chosen.image) ? chosen.image : undefined;
  const look = (image && looks.value[image.name]) ?? {};
  const sheet = image && sheetOf(image, ...placeIn(image, look));
  const wanted = chosenPixel.value;
  const pixel =
    sheet && wanted && wanted.x < sheet.width && wanted.y < sheet.height ? wanted : null;
  const canReplay =
    debug.state === "stopped" && debug.capture?.standing !== "left" && !errand.value;

  return (
    <div class="fv-body">
      <StepList frame={frame} chosen={at} onChoose={onStep} />
      <div class="dw-view fv-image">
        <StepBar {...{ frame, step, canReplay }} onOpenSource={props.onOpenSource} />
        {chosen ? (
          <ImageStrip {...{ debug, offered, chosen }} onChoose={(it) => (chosenName.value = it)} />
        ) : (
          <p class="dw-message">It has no images to show.</p>
        )}
        {chosen && !isKept(chosen.image) && (
          <p class="dw-message">There is no picture of it, because {chosen.image.lack}.</p>
        )}
        {sheet && (
          <ImageView
            {...{ debug, sheet, look, pixel, onPixel }}
            before={before(frame, at, sheet.image)}
            onLook={(it) => (looks.value = { ...looks.value, [image.name]: { ...look, ...it } })}
          />
        )}
      </div>
      {sheet && (
        <PixelPane
          {...{ debug, frame, sheet, pixel, canReplay, onPixel, onStep }}
          chosenStep={at}
        />
      )}
    </div>
  );
}

function summaryOf({ steps }: CapturedFrame): string {
  const count = (wanted: string) => steps.filter(({ kind }) => kind === wanted).length;
  const dispatches = plural(count("dispatch"), "dispatch", "dispatches");
  const passes = plural(count("begin"), "render pass", "render passes");
  const draws = `${plural(count("draw"), "draw")} in ${passes}`;
  return [count("begin") && draws, count("dispatch") && dispatches].filter(Boolean).join(", ");
}

function FrameBar({ debug, frame }: { debug: Debug | null; frame?: CapturedFrame }): JSX.Element {
  const isBusy = errand.value !== null || debug?.state === "starting";
  const skipped = frame?.steps.filter((it) => it.leftOut && !["begin", "end"].includes(it.kind));
  function enter(text: string): string | void {
    const [number, ...more] = wholeNumbers(text) ?? [];
    if (!(number < 2 ** 32) || more.length > 0) return "Give a frame's number. They count from 0.";
    if (isBusy) return "Wait for the program to stop, or press Stop.";
    captureFrame(number, frame?.number);
  }
  return (
    <div class="dw-bar" role="group" aria-label="Capture">
      <Field
        label="Frame"
        title="Enter captures that frame. For an earlier one, the program starts again."
        value={String(frame?.number ?? "")}
        placeholder="0"
        characters={5}
        onEnter={enter}
      />
      <button disabled={isBusy} onClick={captureNext}>
        {debug ? "Capture the next frame" : "Capture the first frame"}
      </button>
      {errand.value === "capture" ? (
        <span class="dw-muted">Capturing…</span>
      ) : (
        frame && <span class="dw-muted">{summaryOf(frame)}</span>
      )}
      {!!skipped?.length && (
        <button class="link" onClick={() => onStep(frame!.steps.indexOf(skipped[0]))}>
          <span class="warning">{skipped.length} skipped</span>
        </button>
      )}
      {frame && debug?.capture?.standing === "left" && (
        <span class="dw-muted">The program has gone on, so only the pictures are left.</span>
      )}
    </div>
  );
}

function Captured(props: Props & { debug: Debug }): JSX.Element {
  const ask = () => view("captured-frame", {});
  const { value: frame, error, stale } = useAnswer(props.debug, [], ask, { lasts: true });
  return (
    <div class="dw-view" aria-busy={stale || errand.value !== null}>
      <FrameBar debug={props.debug} frame={frame} />
      {frame?.cutShort && <p class="banner warning">Only its start is here: {frame.cutShort}.</p>}
      {frame && frame.steps.length > 0 ? (
        <Contents {...props} frame={frame} />
      ) : (
        <p class="dw-message" role={error ? "alert" : undefined}>
          {error ?? (frame ? "The frame has no draw or dispatch." : "Reading…")}
        </p>
      )}
    </div>
  );
}

export function FrameView({ debug, onOpenSource }: Props): JSX.Element {
  const ended = job.value?.action === "debug" && job.value.phase === "ended" && job.value.message;
  return (
    <div class="dw-view fv-view" role="region" aria-label="Frame">
      {debug?.capture ? (
        <Captured key={captureKey.value} debug={debug} onOpenSource={onOpenSource} />
      ) : (
        <>
          <FrameBar debug={debug} />
          <Empty icon="frame" title="A Vulkan frame, draw by draw">
            <p>
              Capture one to see each draw's render targets and textures. Then click a pixel to see
              what drew it, and to step through its shader.
            </p>
            {errand.value ? <span class="spinner" /> : ended && <p>{ended}</p>}
          </Empty>
        </>
      )}
    </div>
  );
}
