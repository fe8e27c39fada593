// The chosen pixel: its value, and for a render target all that the frame did to it.
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { CapturedFrame, Debug, Fate, FrameImage, Step, TexelType } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { Field, wholeNumbers } from "../drawing/controls";
import { css } from "../drawing/heat";
import { askHistory, debugShader, errand, history, historyKey, type History } from "./replays";
import { isKept, passNumbers, titleOf, twinIn } from "./steps";
import * as texels from "./texels";
import type { Pixel, Sheet } from "./texels";

interface Props {
  debug: Debug;
  frame: CapturedFrame;
  sheet: Sheet;
  pixel: Pixel | null;
  chosenStep: number;
  canReplay: boolean;
  onPixel: (pixel: Pixel | null) => void;
  onStep: (step: number) => void;
}

const mostFates = 1000;
// By VkAttachmentLoadOp.
const loads = ["loaded", "cleared to"];

function Texel({ type, texel }: { type: TexelType; texel: number[] }): JSX.Element {
  return (
    <code class="fv-texel">
      {!texels.isInteger(type) && <i style={{ background: css(texels.colourOf(type, texel)) }} />}
      {texels.texelText(type, texel)}
    </code>
  );
}

function Fact(props: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <p>
      <span class="dw-muted">{props.label}</span> {props.children}
    </p>
  );
}

function FateFacts({
  fate,
  frame,
  image,
}: {
  fate: Fate;
  frame: CapturedFrame;
  image: FrameImage;
}) {
  const colour = fate.colours.find(({ surface }) => surface === image.surface) ?? fate.colours[0];
  const { type = "f32", channels = 4 } =
    frame.images.filter(isKept).find(({ surface }) => surface === colour?.surface) ?? {};
  const texel = (words: number[]) => (
    <Texel type={type} texel={texels.texelOfWords(type, words.slice(0, channels))} />
  );
  const depth = texels.texelText("f32", texels.texelOfWords("f32", [fate.depth]));
  const failure = fate.failedTest && `failed the ${fate.failedTest} test`;
  const end = fate.isDiscarded ? "was discarded" : failure;
  return (
    <>
      {colour && <Fact label="gave">{texel(colour.given)}</Fact>}
      {colour && !end && <Fact label="became">{texel(colour.became)}</Fact>}
      <p>
        <span class={end ? "error" : "good"}>{end ?? "passed"}</span>{" "}
        <span class="dw-muted">at depth {depth}</span>
      </p>
    </>
  );
}

function Rows(props: Props & { pixel: Pixel; known: History }): JSX.Element {
  const { frame, pixel, known } = props;
  const { image } = props.sheet;
  const passes = passNumbers(frame);

  function row(at: number, title: string, body: ComponentChildren, action?: JSX.Element) {
    return (
      <li aria-current={at === props.chosenStep}>
        <header>
          <button class="link" title="Show the frame at this step" onClick={() => props.onStep(at)}>
            {title}
          </button>
          {action}
        </header>
        {body}
      </li>
    );
  }

  function fateRow(step: Step, at: number, fate: Fate): JSX.Element {
    const { draw, primitive, instance } = fate;
    const title = `Draw ${draw}, primitive ${primitive}${instance ? ` of instance ${instance}` : ""}`;
    const place = { draw: [draw], primitive: [primitive], instance: [instance] };
    const debug = () =>
      debugShader(
        { parts: [step.part], stage: "fragment", pixel: [pixel.x, pixel.y], ...place },
        "that fragment",
      );
    const action = (
      <button disabled={!props.canReplay} aria-label={`Debug ${title}`} onClick={debug}>
        Debug
      </button>
    );
    const facts = <FateFacts {...{ fate, frame, image }} />;
    return row(at, title, facts, fate.isShaded ? action : undefined);
  }

  const rows = frame.steps.flatMap((step, at) => {
    const [twin, value] = [twinIn(frame, step, image), known.values.get(at)];
    const title = titleOf(step, passes);
    if (step.leftOut && (twin || step.outputs.length === 0) && step.kind !== "dispatch") {
      return [row(at, title, <p class="warning">was skipped, and may have drawn here</p>)];
    }
    if (!twin) return [];
    if (!value)
      return known.fates
        .filter(({ draw }) => draw === step.number)
        .map((fate) => fateRow(step, at, fate));
    const label = step.kind === "end" ? "the driver has" : loads[twin.load ?? 0];
    const fact = (
      <Fact label={label ?? "starts undefined"}>
        {label && <Texel type={twin.type} texel={value} />}
      </Fact>
    );
    return [row(at, title, fact)];
  });
  return (
    <>
      <ol aria-label="Pixel history">{rows}</ol>
      {known.fates.length === 0 && <p class="hint">No primitive covered this pixel.</p>}
      {known.fates.length === mostFates && <p class="hint">Only the first 1,000 are listed.</p>}
    </>
  );
}

function PixelHistory(props: Props & { pixel: Pixel }): JSX.Element {
  const { debug, frame, pixel, canReplay } = props;
  const { image } = props.sheet;
  const known = history.value?.key === historyKey(image, pixel) ? history.value : null;
  const standing = debug.capture?.standing;
  const ask = () => askHistory(frame, image, pixel);
  useEffect(() => void (!known && canReplay && standing === "held" && ask()));

  if (known && !known.error) return <Rows {...props} known={known} />;
  if (standing === "left") return <p class="hint">The program has gone on from this frame.</p>;
  if (errand.value === "history" || (standing === "held" && !known)) {
    return (
      <p class="hint" aria-busy>
        Drawing this pixel again…
      </p>
    );
  }
  return (
    <p class="hint">
      {known?.error ?? "To find its history, the shader that you are in has to run to its end."}{" "}
      <button disabled={!canReplay} onClick={ask}>
        Show the history
      </button>
    </p>
  );
}

export function PixelPane(props: Props): JSX.Element {
  const { debug, sheet, pixel } = props;
  const { image, width, height } = sheet;
  const ask = async () => ({ type: image.type, texel: await texels.fetchTexel(sheet, pixel!) });
  const { value, stale } = useAnswer(debug, pixel && [sheet.picture, sheet.top, pixel], ask, {
    lasts: true,
  });
  const isTarget = image.surface !== undefined;

  function enter(text: string): string | void {
    if (!text) return props.onPixel(null);
    const [x, y, ...more] = wholeNumbers(text) ?? [];
    if (more.length === 0 && x < width && y < height) return props.onPixel({ x, y });
    return `Give x and y, from 0, 0 to ${width - 1}, ${height - 1}.`;
  }

  return (
    <section class="fv-pixel" aria-label="Chosen pixel" aria-busy={stale}>
      <div class="dw-bar">
        <Field
          label={isTarget ? "Pixel" : "Texel"}
          value={pixel ? `${pixel.x}, ${pixel.y}` : ""}
          placeholder="x, y"
          characters={10}
          onEnter={enter}
        />
        <output aria-label="Its value">{value && <Texel {...value} />}</output>
      </div>
      <div class="scroller">
        {!isTarget && <p class="hint">Only a render target's pixels have a history.</p>}
        {isTarget && !pixel && (
          <p class="hint">Click a pixel to see what drew it, and to debug its shader.</p>
        )}
        {isTarget && pixel && <PixelHistory {...props} pixel={pixel} />}
      </div>
    </section>
  );
}
