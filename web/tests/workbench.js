// Starts `warpglass ui` for a test, opens its page, and acts on it as a user does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { buildFolder, newPage, root, scratchFolder, warpglass } from "./browser.js";

// Runs `warpglass ui WORDS` until the test `t` ends. Progress is kept in `stateFolder`, if given.
export async function startServer(t, words, stateFolder, variables = {}) {
  const scratch = mkdtempSync(join(tmpdir(), "warpglass-state-"));
  const env = {
    ...process.env,
    ...variables,
    XDG_STATE_HOME: stateFolder ?? scratch,
    XDG_CACHE_HOME: join(buildFolder, "test-cache"),
  };
  const stdio = ["ignore", "pipe", "inherit"];
  const server = spawn(warpglass, ["ui", "--no-browser", ...words], { env, stdio });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill("SIGTERM");
    await exited;
  };
  t.after(async () => {
    await stop();
    rmSync(scratch, { recursive: true, force: true });
  });
  for await (const address of createInterface({ input: server.stdout })) {
    return { address, stop, pid: server.pid };
  }
  throw new Error("warpglass ui ended without an address.");
}

// Gives { page, server }. `pageOptions` are those of Playwright's newPage.
export async function openWorkbench(t, words, { stateFolder, env, ...pageOptions } = {}) {
  const page = await newPage(t, pageOptions);
  const server = await startServer(t, words, stateFolder, env);
  await page.goto(server.address);
  return { page, server };
}

// A copy that the test may edit, of a file that is named from the repository's root.
export function scratchCopy(t, name) {
  const copy = join(scratchFolder(t), basename(name));
  copyFileSync(join(root, name), copy);
  return copy;
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const press = (page, name) => button(page, name).click();
export const showTab = (page, name) => page.getByRole("tab", { name }).click();
export const codeLine = (page, text) => page.locator(".cm-line", { hasText: text }).first();

// These wait until the page shows it.
export const sees = (locator, text) => locator.filter({ hasText: text }).first().waitFor();
export const seesStatus = (page, text) => sees(page.locator(".status-bar [role=status]"), text);
export const seesOutput = (page, text) => sees(page.getByRole("log", { name: "Output" }), text);

export function seesValue(page, section, name, value) {
  const row = page.getByRole("region", { name: section }).locator(`[data-name="${name}"] > .row`);
  return row.locator("output").getByText(value, { exact: true }).waitFor();
}

// Clicks in the margin beside the line that holds `text`.
export async function clickMargin(page, text, options) {
  await codeLine(page, text).scrollIntoViewIfNeeded();
  const line = await codeLine(page, text).boundingBox();
  const margin = await page.locator(".cm-gutter.margin").boundingBox();
  await page.mouse.click(margin.x + margin.width / 2, line.y + 8, options);
}

// Types a new line below the one that holds `text`.
export async function typeBelow(page, text, code) {
  await codeLine(page, text).click();
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  await page.keyboard.type(code);
}
