// Vulkan programs for the workbench to open: a scene for tests/shaders/scene.cc, and a display.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { buildFolder, root, scratchFolder } from "./browser.js";

const drivers = "/usr/share/vulkan/icd.d";
const lavapipe = readdirSync(drivers).find((name) => name.startsWith("lvp_icd"));
export const onLavapipe = {
  VK_ICD_FILENAMES: join(drivers, lavapipe),
  XDG_RUNTIME_DIR: "/nonexistent",
};

// Two layers. A texel's red tells its column, its green its level, and its blue its layer.
function bricks(level) {
  const [width, height] = [4 >> level, 2 >> level];
  const texel = (i) => [60 * (i % width), 100 * level, i < width * height ? 0 : 200, 255];
  return Buffer.from(Array.from({ length: 2 * width * height }, (_, i) => texel(i)).flat());
}

// The words that run it. It has a dispatch, and then a pass of 64 x 32 pixels with three draws: a
// textured one of two instances, one that they hide, and one with a geometry shader.
export function scene(t) {
  const folder = scratchFolder(t);
  const file = (name, bytes) => (writeFileSync(join(folder, name), bytes), join(folder, name));
  const shader = (source) => {
    const output = join(folder, `${basename(source)}.spv`);
    execFileSync("glslangValidator", ["-V", "-gVS", "-Od", join(root, source), "-o", output]);
    return output;
  };
  const [cover, tint] = ["cover.vert", "tint.frag"].map((it) =>
    shader(`tests/shaders/sources/${it}`),
  );
  const [wall, ramp, nothing] = ["wall.frag", "ramp.comp", "nothing.geom"].map((it) =>
    shader(`web/tests/programs/${it}`),
  );
  const levels = [0, 1].map((level) => file(`level${level}`, bricks(level)));
  const script = [
    `image name=bricks format=37 view=5 size=4,2 layers=2 usage=6 data=${levels}`,
    "image name=ramp format=98 size=8,4 usage=10",
    "image name=colour format=37 size=64,32 usage=20",
    "image name=depth format=126 size=64,32 usage=36",
    "sampler name=nearest",
    `buffer name=counts data=${file("counts", Buffer.alloc(4 * 32))}`,
    `dispatch shader=${ramp} groups=2,2 bind=3:ramp,7:counts`,
    "pass colours=colour depth=depth",
    `draw vertex=${cover} fragment=${wall} depth=1 instances=2 bind=1:bricks:nearest`,
    `draw vertex=${cover} fragment=${tint} depth=1`,
    `draw vertex=${cover} geometry=${nothing}`,
    "end",
    "submit",
  ];
  return [join(buildFolder, "tests/shaders/vulkan_scene"), file("script", script.join("\n"))];
}

// The name of a new X display, which lasts as long as the test `t`.
export async function display(t) {
  const words = "-displayfd 1 -noreset -nolisten tcp -screen 0 640x640x24".split(" ");
  const server = spawn("Xvfb", words, { stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => server.kill());
  const [number] = await once(server.stdout, "data");
  return `:${String(number).trim()}`;
}
