// build.ts FOLDER: builds the pages into FOLDER/assets, and writes them as C++ for src/assets.
//
// The workbench is separate files, so that its content policy can forbid inline script. The profile
// page is one file, whose policy admits its own script and style by their hashes and nothing else.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type InlineConfig, type Rollup } from "vite";

const folder = resolve(process.argv[2]);
const assets = join(folder, "assets");
const root = fileURLToPath(new URL(".", import.meta.url));
const shared: InlineConfig = { root, configFile: false, logLevel: "warn", base: "./" };

async function buildWorkbench(): Promise<void> {
  const output = { entryFileNames: "workbench.js", assetFileNames: "workbench[extname]" };
  await build({
    ...shared,
    build: {
      target: "es2022",
      outDir: assets,
      emptyOutDir: true,
      modulePreload: false,
      assetsInlineLimit: 0,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 1024,
      rollupOptions: { output: { ...output, inlineDynamicImports: true } },
    },
  });
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

async function buildProfilePage(): Promise<void> {
  const { output } = (await build({
    ...shared,
    build: {
      target: "es2022",
      write: false,
      cssCodeSplit: false,
      rollupOptions: { input: join(root, "src/profile/main.tsx") },
    },
  })) as Rollup.RollupOutput;
  const script = output[0].code;
  const style = output.map((file) => (file.type === "asset" ? String(file.source) : "")).join("");
  if (/<\/script|<!--/i.test(script)) throw new Error("The script cannot stand inside a page.");
  // People pass the page on by itself, so it carries the licences of the libraries in it.
  const licences = ["preact", "@preact/signals", "@preact/signals-core"].map(
    (name) => `${name}:\n${readFileSync(join(root, "node_modules", name, "LICENSE"), "utf8")}`,
  );
  const parts: Record<string, string> = {
    notice: `<!-- This page contains these libraries.\n\n${licences.join("\n")}-->`,
    policy: `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}`,
    style: `<style>${style}</style>`,
    script: `<script type="module">${script}</script>`,
  };
  const template = readFileSync(join(root, "profile.html"), "utf8");
  const page = template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => parts[name]);
  writeFileSync(join(assets, "profile.html"), page);
}

function literal(bytes: Buffer): string {
  const octal = (c: string): string => `\\${c.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${bytes.toString("latin1").replace(/[^ -~]|["\\?]/g, octal)}"sv`;
}

function writeTable(): void {
  const rows = readdirSync(assets).map(
    (name) => `{${literal(Buffer.from(name))}, ${literal(readFileSync(join(assets, name)))}},\n`,
  );
  writeFileSync(join(folder, "assets.inc"), rows.join(""));
}

await buildWorkbench();
await buildProfilePage();
writeTable();
