// The page that --html writes, as a user's browser opens it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildFolder, newPage, root, scratchFolder, warpglass } from "./browser.js";

const program = join(root, "web/tests/programs/transpose.cu");
const lineOf = (text) =>
  1 +
  readFileSync(program, "utf8")
    .split("\n")
    .findIndex((line) => line.includes(text));
const sample = () => JSON.parse(readFileSync(join(root, "tests/profile/saved/software-v1.json")));

// A Chromium that is a snap has a /tmp of its own.
const pageFolder = (t) => scratchFolder(t, buildFolder);

async function open(t, file) {
  const page = await newPage(t);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  t.after(() => assert.deepEqual(requests, [pathToFileURL(file).href]));
  await page.goto(pathToFileURL(file).href);
  return page;
}

function pageFile(t, profile) {
  const folder = pageFolder(t);
  writeFileSync(join(folder, "saved.json"), JSON.stringify(profile));
  execFileSync(warpglass, ["report", "saved.json", "--html", "a page.html"], { cwd: folder });
  return join(folder, "a page.html");
}

const section = (page, name) => page.getByRole("region", { name, exact: true });
const column = (table, n) => table.locator(`tbody td:nth-child(${n})`).allTextContents();

// Rows count from the process's heading, and `part` is of the width that shows time.
async function timelinePoint(page, row, part) {
  const canvas = page.getByRole("img", { name: "Timeline" });
  await canvas.scrollIntoViewIfNeeded();
  const box = await canvas.boundingBox();
  return [box.x + 124 + part * (box.width - 124), box.y + 22 * (row + 1.5)];
}

test("advice leads to the line, and to its warp's addresses", async (t) => {
  const file = join(pageFolder(t), "page.html");
  execFileSync(warpglass, ["prof", "--html", file, program], { stdio: "pipe" });
  const page = await open(t, file);
  const details = page.getByRole("group", { name: "Chosen line" });

  const strided = `transpose.cu:${lineOf("out[x * kSize + y]")}`;
  const advice = section(page, "Advice").getByRole("listitem").filter({ hasText: "uncoalesced" });
  await advice.getByRole("button", { name: strided }).click();
  assert.match(await details.innerText(), /store \(32 lanes × 4 B\) touches 32 sectors, where 4/);
  assert.match(await details.innerText(), /load \(32 lanes × 4 B\) touches 4 sectors, the least/);
  assert.equal(
    await details.getByRole("img", { name: "global store" }).locator(".pf-sector").count(),
    32,
  );

  await page.getByLabel("Shade by").selectOption("Bank conflicts");
  await details.getByText("asks one bank for 32 different words").waitFor();
  const chosen = page.getByRole("listbox").getByRole("option", { selected: true });
  assert.match(await chosen.innerText(), /= tile\[threadIdx.x\]\[threadIdx.y\]/);

  const kernels = page.getByRole("table", { name: "Kernels" });
  await kernels.getByRole("button", { name: "Bank conflicts" }).click();
  assert.equal((await column(kernels, 1))[0], "transpose_tiled<0>");
  await kernels.getByRole("button", { name: "Kernel", exact: true }).click();
  await kernels.getByRole("button", { name: "Kernel", exact: true }).click();
  assert.equal((await column(kernels, 1))[0], "transpose_tiled<1>");

  await kernels.getByText("transpose_tiled<1>").click();
  await page.getByRole("listbox").getByText("= tile[").click();
  await details.getByText(/shared load .* asks no bank for two different words/).waitFor();

  const rings = page.getByRole("img", { name: "Roofline" }).locator("circle");
  assert.deepEqual((await rings.allTextContents()).sort(), [
    "polynomial<32>: its roof is 26.8 Tflop/s",
    "polynomial<4>: its roof is 3.35 Tflop/s",
  ]);
});

test("the timeline tells of what is pointed at, and zooms", async (t) => {
  const page = await open(t, pageFile(t, sample()));
  const shown = page.getByLabel("Time shown");
  const whole = await shown.innerText();

  await page.mouse.move(...(await timelinePoint(page, 1, 0.5)));
  assert.match(await page.getByRole("tooltip").innerText(), /rounds NVTX range/);
  await page.mouse.dblclick(...(await timelinePoint(page, 3, 0.5)));
  const chosen = page.getByRole("group", { name: "Chosen activity" });
  assert.match(await chosen.innerText(), /gather kernel\s+Software time\s+210 µs\s+Grid\s+4\s/);
  assert.match(await chosen.innerText(), /Queued by cudaLaunchKernel\s+gather.cu:14/);
  assert.equal(await shown.innerText(), "315 µs");

  await page.keyboard.press("ArrowRight");
  assert.match(await chosen.innerText(), /Software time\s+140 µs/);
  await page.getByRole("button", { name: "Show all" }).click();
  assert.equal(await shown.innerText(), whole);

  await page.getByRole("table", { name: "Kernels" }).getByText("gather").click();
  await page.getByRole("button", { name: "Show its longest launch" }).click();
  await chosen.getByText("210 µs").waitFor();
  await chosen.getByRole("button", { name: "Queued by" }).click();
  await chosen.getByRole("button", { name: "It queued gather" }).waitFor();
});

test("the software GPU's times are labelled, and give no rates", async (t) => {
  const page = await open(t, pageFile(t, sample()));
  await page.getByText("say nothing of a real one's").waitFor();
  const headings = await page.getByRole("table").locator("th").allTextContents();
  assert.deepEqual(
    headings.filter((heading) => /time|throughput/i.test(heading)),
    ["Software time", "Software time"],
  );
  assert.match(await section(page, "Roofline").innerText(), /not a measured\s+speed/);
});

test("a real GPU's profile has times and rates, and says what needs counts", async (t) => {
  const profile = sample();
  profile.clock = "gpu";
  profile.incomplete = ["The program was interrupted."];
  for (const kernel of profile.kernels) {
    Object.assign(kernel, { counted_launches: 0, lines: [], metrics: {} });
    for (const name in kernel.counts) kernel.counts[name] = 0;
  }
  const page = await open(t, pageFile(t, profile));
  assert.match(await page.getByRole("alert").innerText(), /The program was interrupted/);
  assert.match(await section(page, "Roofline").innerText(), /this profile has only times/);
  assert.match(await section(page, "Copies and calls").innerText(), /128 KiB\s+2.62 GB\/s/);
  assert.doesNotMatch(await page.locator("body").innerText(), /software time|NaN|undefined/i);
});

test("the counts of one launch are not shown as the program's", async (t) => {
  const profile = { ...sample(), clock: "gpu" };
  profile.kernels[0].counted_launches = 1;
  const page = await open(t, pageFile(t, profile));
  assert.match(await page.locator("body").innerText(), /counts are of one launch of each kernel/);
  assert.doesNotMatch(
    await page.getByRole("list", { name: "Summary" }).innerText(),
    /instructions/,
  );
  assert.doesNotMatch(await section(page, "Kernels").innerText(), /Cost/);
});

test("a profile with nothing in it says so", async (t) => {
  const profile = { ...sample(), kernels: [], shapes: [], places: [], devices: [], tracks: [] };
  for (const name in profile.activities) profile.activities[name] = [];
  const page = await open(t, pageFile(t, profile));
  assert.match(await section(page, "Kernels").innerText(), /launched no kernel/);
  assert.match(await section(page, "Timeline").innerText(), /Nothing was recorded/);
});

test("names stay text", async (t) => {
  const name = 'k<float, "</script>">';
  const markup = '<!--<script><img src=x onerror="document.body.remove()">&amp; @PROFILE@ $& é';
  const profile = JSON.parse(JSON.stringify(sample()).replaceAll("gather.cu", "<b>a.cu"));
  profile.kernels[0].name = `${name}(float*)`;
  profile.command = markup;
  profile.names[profile.names.indexOf("rounds")] = markup;
  for (const file in profile.sources) profile.sources[file] += `// ${markup}\r\n`;
  const page = await open(t, pageFile(t, profile));

  assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), markup);
  assert.deepEqual(await column(page.getByRole("table", { name: "Kernels" }), 1), [name]);
  assert.ok((await column(page.getByRole("table", { name: "Copies" }), 1)).includes(markup));
  assert.ok((await page.getByRole("listbox").innerText()).endsWith(`// ${markup}`));
  await page.getByRole("group", { name: "Chosen line" }).getByText("<b>a.cu:5").waitFor();
  await page.mouse.move(...(await timelinePoint(page, 3, 0.5)));
  assert.ok((await page.getByRole("tooltip").innerText()).startsWith(name));
  assert.equal(await page.locator("body img, body script").count(), 0);
});

test("a page that was cut short says so", async (t) => {
  const file = pageFile(t, sample());
  const text = readFileSync(file, "utf8");
  writeFileSync(file, text.slice(0, -400));
  const page = await open(t, file);
  assert.match(await page.getByRole("alert").innerText(), /This page is damaged/);
});
