// The workbench: the page of `warpglass ui`.
import "../theme.css";
import "./shell/shell.css";
import "./shell/controls.css";
import { effect, untracked } from "@preact/signals";
import { render } from "preact";
import { App } from "./App";
import { watches } from "./debug/Inspector";
import { enterProject, watchFiles } from "./editor/documents";
import { followJobs } from "./run/jobs";
import { listenForKeys } from "./shell/commands";
import { isViewMaximized, shownView } from "./shell/layout";
import { connect, job, onChange, profileCount, project, projectKey } from "./store";

effect(() => {
  void projectKey.value;
  untracked(() => {
    const now = project.value;
    document.title = now ? `${now.lesson?.title ?? now.name} · Warpglass` : "Warpglass";
    if (now?.kind === "saved") shownView.value = profileCount.value ? "Profile" : "Findings";
    if (now?.usesVulkan && !job.value) shownView.value = "Frame";
    void enterProject();
  });
});

onChange(projectKey, () => {
  watches.value = [];
  isViewMaximized.value = false;
});

followJobs();
watchFiles();
listenForKeys();
render(<App />, document.body);
void connect();
