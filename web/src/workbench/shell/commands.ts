// Everything that the user can ask for by name. Buttons, keys and the palette all come from here.
// The keys are VS Code's wherever it has the command.
import type { Move } from "../../api/types";
import { captureNext } from "../../frame/replays";
import { conditionPlace, setBreakpoints, toggleBreakpoint } from "../debug/breakpoints";
import { activeDocument, saveFiles } from "../editor/documents";
import { goToProblem, problems } from "../findings/problems";
import { canRun, mayDraw, move, start, stop } from "../run/jobs";
import { debug, isBusy, isDebugging, isStopped, project } from "../store";
import type { IconName } from "./Icon";
import { dialog, isPanelOpen, isSidebarOpen, showPanel, toggleTheme } from "./layout";

export interface Command {
  title: string;
  /** The first is the one that is shown. Of commands that share a key, the first enabled one runs. */
  keys?: string[];
  icon?: IconName;
  isEnabled?: () => boolean;
  run: () => unknown;
}

const hasProject = () => project.value !== null;
const hasFile = () => activeDocument.value !== undefined;
const isRunnable = () => canRun.value;
const isInKernel = () => isStopped.value && !!debug.value?.focus;

function atCursor(act: (file: string, line: number) => void): void {
  const open = activeDocument.value;
  if (open) act(open.path, open.state.doc.lineAt(open.state.selection.main.head).number);
}

function mover(how: Move, title: string, key?: string, icon?: IconName): Command {
  // Host code cannot run backwards, but from there the last launch can be entered again.
  const needsKernel = how.startsWith("reverse-") && how !== "reverse-continue";
  const isEnabled = needsKernel ? isInKernel : () => isStopped.value;
  return { title, keys: key ? [key] : [], icon, isEnabled, run: () => move(how) };
}

// prettier-ignore
export const commands = {
  run: { title: "Run", keys: ["Ctrl+F5"], icon: "run", isEnabled: isRunnable, run: () => start("run") },
  debug: { title: "Debug", keys: ["F5"], icon: "debug", isEnabled: () => canRun.value && !isDebugging.value, run: () => start("debug") },
  check: { title: "Check", keys: ["F7"], icon: "check", isEnabled: isRunnable, run: () => start("check") },
  profile: { title: "Profile", keys: ["Shift+F7"], icon: "profile", isEnabled: isRunnable, run: () => start("profile") },
  capture: { title: "Capture the next Vulkan frame", keys: ["Shift+F6"], isEnabled: () => mayDraw.value, run: captureNext },
  stop: { title: "Stop", keys: ["Shift+F5"], icon: "stop", isEnabled: () => isBusy.value, run: stop },

  continue: mover("continue", "Continue", "F5", "continue"),
  pause: { title: "Pause", keys: ["F6"], icon: "pause", isEnabled: () => debug.value?.state === "running", run: () => move("pause") },
  next: mover("next", "Step over", "F10", "next"),
  step: mover("step", "Step into", "F11", "step"),
  finish: mover("finish", "Step out", "Shift+F11", "finish"),
  back: mover("reverse-next", "Step back", "Shift+F10", "reverse-next"),
  rewind: mover("reverse-continue", "Run backwards", "Alt+F5", "reverse-continue"),
  backInto: mover("reverse-step", "Step back into a call"),
  backOut: mover("reverse-finish", "Step back out to the caller"),
  restart: { title: "Restart", keys: ["Ctrl+Shift+F5"], icon: "restart", isEnabled: () => isDebugging.value, run: () => start("debug") },

  breakpoint: { title: "Set or remove a breakpoint", keys: ["F9"], isEnabled: hasFile, run: () => atCursor(toggleBreakpoint) },
  condition: { title: "Set a conditional breakpoint", keys: ["Shift+F9"], isEnabled: hasFile, run: () => atCursor((file, line) => (conditionPlace.value = { file, line })) },
  clear: { title: "Remove all breakpoints", isEnabled: hasProject, run: () => setBreakpoints([]) },

  save: { title: "Save", keys: ["Ctrl+S"], isEnabled: hasFile, run: () => activeDocument.value && saveFiles([activeDocument.value]) },
  saveAll: { title: "Save all", isEnabled: hasFile, run: () => saveFiles() },
  open: { title: "Open a file", keys: ["Ctrl+P"], isEnabled: hasProject, run: () => (dialog.value = "files") },
  nextProblem: { title: "Go to the next problem", keys: ["F8"], isEnabled: () => problems.value.length > 0, run: () => goToProblem(1) },
  lastProblem: { title: "Go to the previous problem", keys: ["Shift+F8"], isEnabled: () => problems.value.length > 0, run: () => goToProblem(-1) },

  sidebar: { title: "Show or hide the side bar", keys: ["Ctrl+B"], icon: "sidebar", isEnabled: hasProject, run: () => (isSidebarOpen.value = !isSidebarOpen.value) },
  panel: { title: "Show or hide the output", keys: ["Ctrl+J"], isEnabled: hasProject, run: () => (isPanelOpen.value = !isPanelOpen.value) },
  problems: { title: "Show the problems", keys: ["Ctrl+Shift+M"], isEnabled: hasProject, run: () => showPanel("Problems") },
  console: { title: "Show the gdb console", keys: ["Ctrl+Shift+Y"], isEnabled: hasProject, run: () => showPanel("gdb console") },
  settings: { title: "Build settings", keys: ["Ctrl+,"], icon: "settings", isEnabled: isRunnable, run: () => (dialog.value = "settings") },
  theme: { title: "Switch between light and dark", icon: "theme", run: toggleTheme },
  palette: { title: "All commands and their keys", keys: ["F1", "Ctrl+Shift+P"], icon: "keys", run: () => (dialog.value = "commands") },
} satisfies Record<string, Command>;

export function isEnabled(command: Command): boolean {
  return command.isEnabled?.() ?? true;
}

export function listenForKeys(): void {
  const onKeyDown = (event: KeyboardEvent) => {
    const held = [
      (event.ctrlKey || event.metaKey) && "Ctrl",
      event.altKey && "Alt",
      event.shiftKey && "Shift",
    ];
    const key = [...held.filter(Boolean), event.key.toUpperCase()].join("+");
    const bound = Object.values<Command>(commands).filter(({ keys }) => keys?.includes(key));
    // A key that does nothing now is still kept from the browser, or F5 would reload the page.
    if (bound.length === 0 || (!hasProject() && !bound.some(isEnabled))) return;
    event.preventDefault();
    event.stopPropagation();
    if (!dialog.value) bound.find(isEnabled)?.run();
  };
  addEventListener("keydown", onKeyDown, { capture: true });
}
