// What the user has chosen to see. All of it outlives a reload.
import { effect, signal } from "@preact/signals";
import { stored } from "../store";

export type ViewName = "Frame" | "Threads" | "Memory" | "Findings" | "Profile";
export type PanelName = "Output" | "Problems" | "gdb console";

export const shownView = stored<ViewName>("view", "Threads");
export const shownPanel = stored<PanelName>("panel", "Output");
export const isViewMaximized = stored("maximized", false);
export const isSidebarOpen = stored("sidebar", true);
export const isPanelOpen = stored("panelOpen", true);

export const dialog = signal<"files" | "commands" | "settings" | "new-file" | null>(null);

const theme = stored<"light" | "dark" | "system">("theme", "system");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

export function toggleTheme(): void {
  const isDark =
    theme.value === "system"
      ? matchMedia("(prefers-color-scheme: dark)").matches
      : theme.value === "dark";
  theme.value = isDark ? "light" : "dark";
}

export function showPanel(name: PanelName): void {
  shownPanel.value = name;
  isPanelOpen.value = true;
}
