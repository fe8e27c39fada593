// The arithmetic behind the profile's pictures.
import assert from "node:assert/strict";
import { test } from "node:test";
import { costsByFile, firstPlace, measuresOf } from "../src/profile/source/line_costs.ts";
import { phasesOf, sectorsOf, usedBytes } from "../src/profile/source/request.ts";
import { layOut } from "../src/profile/timeline/lanes.ts";
import { drawScene } from "../src/profile/timeline/scene.ts";

const kinds = ["kernel", "copy", "fill", "graph", "call", "range"];

// Each activity is [track, kind, start, duration].
function profileOf(list, ranks = [null]) {
  const column = (i) => list.map((activity) => activity[i]);
  return {
    activity_kinds: kinds,
    names: ["name"],
    devices: [{}],
    processes: ranks.map((rank, pid) => ({ rank, pid, host: "h", command: "c" })),
    tracks: ranks.flatMap((_, process) => [
      { kind: "stream", id: 7, process, device: 0 },
      { kind: "thread", id: 1, process, device: null },
    ]),
    activities: {
      track: column(0),
      kind: column(1).map((kind) => kinds.indexOf(kind)),
      start: column(2),
      duration: column(3),
      subject: list.map(() => 0),
    },
  };
}

const outline = (profile) => layOut(profile).rows.map(({ title, lane }) => [title, lane?.items]);

test("ranges nest above their thread's calls, even if they start together", () => {
  const profile = profileOf([
    [1, "range", 0, 10],
    [1, "range", 0, 100],
    [1, "call", 2, 3],
    [0, "copy", 4, 50],
    [1, "range", 10, 80],
    [1, "range", 20, 5],
  ]);
  assert.deepEqual(outline(profile).slice(1), [
    ["Thread 1", [1]],
    ["", [0, 4]],
    ["", [5]],
    ["", [2]],
    ["Stream 7", [3]],
  ]);
});

test("processes are in order of rank", () => {
  const copies = [0, 2].map((track) => [track, "copy", 0, 1]);
  assert.deepEqual(
    outline(profileOf(copies, [1, 0])).map(([title]) => title),
    ["Rank 0: c (process 1 on h)", "Stream 7", "Rank 1: c (process 0 on h)", "Stream 7"],
  );
});

test("ranges that all overlap take a bounded number of rows, and none is lost", () => {
  const { rows } = layOut(profileOf(Array.from({ length: 1000 }, (_, i) => [1, "range", i, 5000])));
  assert.equal(rows.length, 1 + 32);
  assert.equal(rows.flatMap((row) => row.lane?.items ?? []).length, 1000);
});

test("a crowded lane is drawn by the pixel, and paler where it is idle", () => {
  const number = 100_000;
  const copies = Array.from({ length: number }, (_, i) => [
    0,
    "copy",
    10 * i,
    i < number / 2 ? 10 : 1,
  ]);
  const profile = profileOf(copies);
  const alphas = [];
  const pen = {
    fillText() {},
    measureText: () => ({ width: 1 }),
    fillRect: () => pen.fillStyle === "copy" && alphas.push(pen.globalAlpha.toFixed(1)),
  };
  const span = { start: 0, length: 10 * number };
  const scene = {
    ...layOut(profile),
    profile,
    span,
    scroll: 0,
    outlined: [],
    width: 1124,
    height: 99,
  };
  drawScene(pen, { series: [null, "copy"] }, scene);
  assert.ok(alphas.length >= 1000 && alphas.length <= 2000, `${alphas.length} rectangles`);
  assert.deepEqual([alphas[0], alphas.at(-1)], ["1.0", "0.6"]);
});

const request = (size, offsetOf) => ({
  size,
  offsets: Array.from({ length: 32 }, (_, lane) => offsetOf(lane)),
});

for (const [name, size, offsetOf, sectors, used, passes] of [
  ["floats side by side", 4, (lane) => 4 * lane, 4, 128, [1]],
  ["floats off by one", 4, (lane) => 4 + 4 * lane, 5, 128, [1]],
  ["one float for all", 4, () => 8, 1, 4, [1]],
  ["every other float", 4, (lane) => 8 * lane, 8, 128, [2]],
  ["a column", 4, (lane) => 128 * lane, 32, 128, [32]],
  ["a padded column", 4, (lane) => 132 * lane, 32, 128, [1]],
  ["bytes side by side", 1, (lane) => lane, 1, 32, [1]],
  ["doubles side by side", 8, (lane) => 8 * lane, 8, 256, [1, 1]],
  ["every other float4 in half a warp", 16, (l) => (l < 16 ? 32 * l : null), 16, 256, [2, 2]],
  ["allocations far apart", 4, (lane) => 2 ** 40 * (lane % 2), 2, 8, [2]],
]) {
  test(`sectors and banks of ${name}`, () => {
    const one = request(size, offsetOf);
    assert.deepEqual([sectorsOf(one).length, usedBytes(sectorsOf(one))], [sectors, used]);
    assert.deepEqual(
      phasesOf(one).map((phase) => phase.passes),
      passes,
    );
  });
}

test("on a real GPU, lines share their kernel's true time", () => {
  const kernel = (time, costs) => ({
    time,
    derived: { cost: costs.reduce((a, b) => a + b) },
    lines: costs.map((cost) => ({ place: { file: "a.cu", line: cost }, derived: { cost } })),
  });
  // The second is small, and is launched again and again.
  const kernels = [kernel(100, [50]), kernel(900, [1, 2])];
  for (const [clock, costs, hottest] of [
    ["software", [50, 1, 2], 50],
    ["gpu", [100, 300, 600], 2],
  ]) {
    const profile = { clock, kernels, advice: [] };
    const lines = [...costsByFile(kernels, []).get("a.cu").values()];
    assert.deepEqual(lines.map(measuresOf(profile)[0].of), costs);
    assert.equal(firstPlace(profile).line, hottest);
  }
});
