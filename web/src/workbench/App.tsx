// The page's layout.
//
//   lesson  | editor | frame, threads, memory, findings or profile
//   or      |--------|-------------------------------------
//   files   | output | variables and stack, while debugging
import type { Project } from "../api/types";
import { Inspector } from "./debug/Inspector";
import { createFile, documents, hasSidebar } from "./editor/documents";
import { Editor } from "./editor/Editor";
import { Files } from "./editor/Files";
import { Home } from "./lessons/Home";
import { LessonPane } from "./lessons/LessonPane";
import { Panel } from "./run/Panel";
import { SettingsDialog } from "./run/Settings";
import { Dialog, IconButton, LineInput } from "./shell/controls";
import { dialog, isPanelOpen, isSidebarOpen, isViewMaximized, shownView } from "./shell/layout";
import { Palette } from "./shell/Palette";
import { Split } from "./shell/Split";
import { StatusBar } from "./shell/StatusBar";
import { Toolbar } from "./shell/Toolbar";
import { debug, isLoaded, notice, outage, project, projectKey, stored } from "./store";
import { Views } from "./Views";

const shares = {
  lesson: stored("lessonShare", 0.21),
  files: stored("filesShare", 0.14),
  editor: stored("editorShare", 0.5),
  output: stored("outputShare", 0.72),
  inspector: stored("inspectorShare", 0.66),
};

function Bench({ project: { lesson, kind } }: { project: Project }) {
  const isSaved = kind === "saved";
  const sidebar = lesson ? (
    <LessonPane lesson={lesson} />
  ) : (
    <div class="pane sidebar">
      <Files />
    </div>
  );
  const hasEditor = !isViewMaximized.value && !(isSaved && documents.value.length === 0);
  const editor = (
    <Split
      label="Height of the editor"
      direction="column"
      share={shares.output}
      first={<Editor />}
      second={isPanelOpen.value && !isSaved && <Panel />}
    />
  );
  // At a captured frame's end the host's variables would only take the picture's room.
  const isAtFrame = shownView.value === "Frame" && debug.value?.capture && !debug.value.focus;
  const hasInspector = !isViewMaximized.value && !isAtFrame;
  const views = (
    <Split
      label="Height of the views"
      direction="column"
      share={shares.inspector}
      first={<Views />}
      second={debug.value && hasInspector && <Inspector debug={debug.value} />}
    />
  );
  return (
    <main>
      <Split
        label="Width of the side bar"
        direction="row"
        share={lesson ? shares.lesson : shares.files}
        first={hasSidebar.value && isSidebarOpen.value && hasEditor && sidebar}
        second={
          <Split
            label="Width of the editor"
            direction="row"
            share={shares.editor}
            first={hasEditor && editor}
            second={views}
          />
        }
      />
    </main>
  );
}

function NewFileDialog() {
  const close = () => (dialog.value = null);
  return (
    <Dialog title="New file" onClose={close}>
      <LineInput
        label="Name of the new file"
        placeholder="Name of the new file, then Enter"
        onEnter={(name) => {
          close();
          if (name.trim()) void createFile(name.trim());
        }}
      />
    </Dialog>
  );
}

const DIALOGS = {
  files: Palette,
  commands: Palette,
  settings: SettingsDialog,
  "new-file": NewFileDialog,
};

function Alerts() {
  const Shown = dialog.value && DIALOGS[dialog.value];
  return (
    <>
      {Shown && <Shown />}
      {notice.value && (
        <div class="notice" role="alert">
          <span>{notice.value}</span>
          <IconButton icon="close" label="Dismiss" onClick={() => (notice.value = null)} />
        </div>
      )}
    </>
  );
}

export function App() {
  return (
    <>
      <Toolbar />
      {outage.value && (
        <div class="banner error" role="alert">
          <span>
            <strong>{outage.value}</strong> If it has ended, copy any unsaved edits from here, start
            it again, and open the address that it prints.
          </span>
        </div>
      )}
      {project.value ? (
        <>
          <Bench key={projectKey.value} project={project.value} />
          <StatusBar />
        </>
      ) : (
        isLoaded.value && <Home />
      )}
      <Alerts />
    </>
  );
}
