// The workbench's Frame view, from a Vulkan program's draws to one pixel's shader.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, enter } from "./views.js";
import { display, onLavapipe, scene } from "./vulkan.js";
import { openWorkbench, press, sees, seesOutput, seesStatus, seesValue } from "./workbench.js";

const steps = (page) => page.getByRole("listbox", { name: "Draws and dispatches" });
const history = (page) => page.getByRole("list", { name: "Pixel history" }).getByRole("listitem");
const value = (page) => page.getByLabel("Its value");
const canvas = (page) => page.locator(".mv-picture canvas");
const numbersIn = (text) => /\((.*?)\)/.exec(text)[1].split(",").map(Number);

async function choose(page, step, image) {
  await steps(page).getByRole("option", { name: step }).click();
  if (image) await page.getByRole("button", { name: image }).click();
  await drawn(page);
}

// Where the middle of a pixel is on the canvas, while an image of that size fits it.
async function placeOf(page, [x, y], [width, height]) {
  const box = await canvas(page).boundingBox();
  const zoom = Math.min((box.width - 56 - 12) / width, (box.height - 18 - 12) / height, 48);
  return { x: 56 + (x + 0.5) * zoom, y: 18 + (y + 0.5) * zoom };
}

async function colourAt(page, pixel, size) {
  await drawn(page);
  const read = (it, { x, y }) => [...it.getContext("2d").getImageData(x, y, 1, 1).data];
  return (await canvas(page).evaluate(read, await placeOf(page, pixel, size))).slice(0, 3);
}

test("a frame's images, a pixel's history, and its shader", async (t) => {
  const { page } = await openWorkbench(t, scene(t), { env: onLavapipe });
  const size = [64, 32];
  await press(page, "Capture the first frame");
  await sees(page.getByRole("group", { name: "Capture" }), /3 draws in 1 render pass.*1 skipped/);
  await choose(page, /^Draw 2/);
  await sees(page.locator(".banner"), "because geometry shaders are not supported");

  await choose(page, /^Dispatch 0 2×2 workgroups ramp.comp/);
  await enter(page, "Texel", "5, 3");
  await sees(value(page), /^305$/);
  await steps(page).press("ArrowDown");
  assert.deepEqual(await colourAt(page, [40, 10], size), [64, 128, 191]);

  await choose(page, /^Draw 0 3 vertices × 2 instances cover.vert, wall.frag/, /^bricks/);
  assert.deepEqual(await colourAt(page, [3, 1], [4, 2]), [180, 0, 0]);
  await page.getByLabel("Level").selectOption("1");
  await page.getByLabel("Layer").selectOption("1");
  assert.deepEqual(await colourAt(page, [1, 0], [2, 1]), [60, 100, 200]);
  await press(page, "G");
  await enter(page, "Range", `0, ${200 / 255}`);
  assert.deepEqual(await colourAt(page, [1, 0], [2, 1]), [128, 128, 128]);

  await choose(page, /^Draw 0/, /^Depth/);
  await sees(value(page), /^0.25$/);
  await choose(page, /^Draw 1/, /^Colour 0/);
  assert.deepEqual(await colourAt(page, [40, 10], size), [120, 0, 200]);
  await canvas(page).hover({ position: await placeOf(page, [20, 4], size) });
  await sees(page.getByRole("tooltip"), "(20, 4) = (0.2353, 0, 0.7843, 1)");

  await canvas(page).click({ position: await placeOf(page, [39, 10], size) });
  await page.keyboard.press("ArrowRight");
  await sees(history(page), "gave (0.6641, 0.3281, 0, 1)");
  const paint = "(0.4706, 0, 0.7843, 1)";
  assert.deepEqual(
    (await history(page).allInnerTexts()).map((text) => text.replace(/\s+/g, " ")),
    [
      "Render pass 0 cleared to (0.251, 0.502, 0.749, 1)",
      `Draw 0, primitive 0 Debug gave ${paint} became ${paint} passed at depth 0.5`,
      `Draw 0, primitive 0 of instance 1 Debug gave ${paint} became ${paint} passed at depth 0.25`,
      "Draw 1, primitive 0 Debug gave (0.6641, 0.3281, 0, 1) failed the depth test at depth 0.5",
      "Draw 2 was skipped, and may have drawn here",
      `End of pass 0 the driver has ${paint}`,
    ],
  );

  await press(page, "Debug Draw 0, primitive 0 of instance 1");
  await seesStatus(page, "wall.frag:6, in pixel (40,10) of primitive 0 of instance 1, in draw 0");
  await page.keyboard.press("F10");
  await seesValue(page, "Variables", "brick", "(2, 0)");
  await seesStatus(page, "wall.frag:7");
  await page.keyboard.press("F10");
  await seesValue(page, "Variables", "paint", /^\(0\.470588\d*, 0, 0\.784313\d*, 1\)$/);
  await seesValue(page, "Inputs, outputs and resources", "gl_FragCoord", "(40.5, 10.5, 0.25, 1)");
  await page.keyboard.press("Shift+F10");
  await seesStatus(page, "wall.frag:7");

  // Straight from one shader to another.
  await press(page, "Debug Draw 1, primitive 0");
  await seesStatus(page, "tint.frag:6, in pixel (40,10) of primitive 0, in draw 1");
  await enter(page, "Vertex", "2");
  await press(page, "Debug the vertex");
  await seesStatus(page, "cover.vert:5, in vertex 2, in draw 1");
  await choose(page, /^Dispatch 0/);
  await enter(page, "Invocation", "5, 3");
  await press(page, "Debug the invocation");
  await seesStatus(page, "ramp.comp:7, in invocation (5,3,0), in dispatch 0");
  await enter(page, "Invocation", "9, 9");
  await press(page, "Debug the invocation");
  await sees(page.getByRole("alert"), "No shader ran for invocation 9, 9 in dispatch 0.");

  await press(page, "Check");
  const stray = page.locator(".finding", { hasText: "counts.each" });
  await stray.getByRole("img", { name: "Index 32 of an array of 32" }).waitFor();
  await stray.getByRole("button", { name: /^ramp.comp:9 write by invocation \(7,3,0\)/ }).click();
  await sees(page.locator(".cm-line .underline"), "counts.each");
  await press(page, "Profile");
  await page.getByRole("region", { name: "Source" }).waitFor();
  await page.getByLabel("File").last().selectOption({ label: "tint.frag" });
  await press(page, "Open in the editor");
  await sees(page.getByRole("tab", { selected: true }), "tint.frag");
});

test("vkcube's frames, and its pixel against the driver's", async (t) => {
  const env = { ...onLavapipe, DISPLAY: await display(t) };
  const cube = "vkcube --validate --width 200 --height 200".split(" ");
  const { page } = await openWorkbench(t, cube, { env });
  const frame = page.getByRole("textbox", { name: "Frame" });
  await enter(page, "Frame", "3");
  await choose(page, /^Draw 0 36 vertices/);
  await enter(page, "Pixel", "100, 110");
  await sees(history(page), "the driver has");
  const [start, ...rest] = (await history(page).allInnerTexts()).map(numbersIn);
  assert.deepEqual(start, [0.2, 0.2, 0.2, 0.2]);
  const [given, driven] = rest;
  assert.ok(given.every((it, i) => Math.abs(it - driven[i]) <= 2 / 255) && given[0] !== 0.2);

  await page.getByRole("button", { name: /^Debug Draw 0/ }).click();
  await seesStatus(
    page,
    /\.spvasm:\d+, in pixel \(100,110\) of primitive \d+, in draw 0 of frame 3/,
  );
  await seesOutput(page, "Selected GPU");
  assert.doesNotMatch(await page.getByRole("log", { name: "Output" }).innerText(), /VUID/);
  await press(page, "Capture the next frame");
  await seesStatus(page, "Stopped at the end of the captured frame");
  await drawn(page);
  assert.equal(await frame.inputValue(), "4");
});
