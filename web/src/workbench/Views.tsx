// The pane of pictures: Frame, Threads, Memory, Findings and Profile. One that has nothing to show
// yet says what it is for.
import type { Path } from "../api/types";
import { FrameView } from "../frame/FrameView";
import { MemoryView } from "../memory/MemoryView";
import { ProfileView } from "../profile/ProfileView";
import { ThreadsView } from "../threads/ThreadsView";
import type { Moment } from "./editor/document";
import { documents, lineNow, openFile } from "./editor/documents";
import { Findings } from "./findings/Findings";
import { report } from "./findings/report";
import { profile } from "./results";
import { canRun, mayDraw, start } from "./run/jobs";
import { Empty, IconButton, Tabs } from "./shell/controls";
import { isViewMaximized, shownView, type ViewName } from "./shell/layout";
import { debug, findingsCount, isBusy, job, notice } from "./store";

const INVITATIONS = {
  debug: "Start debugging",
  check: "Check the program",
  profile: "Profile the program",
};

function Invitation({ action }: { action: keyof typeof INVITATIONS }) {
  if (isBusy.value && job.value?.action === action) return <span class="spinner" />;
  return canRun.value ? <button onClick={() => start(action)}>{INVITATIONS[action]}</button> : null;
}

const opener = (moment: Moment) => (file: Path, line: number) =>
  openFile(file, lineNow(moment, file, line));
const showRefusal = (message: string): void => void (notice.value = message);

function FrameTab() {
  return <FrameView debug={debug.value} onOpenSource={opener("built")} />;
}

function ThreadsTab() {
  if (debug.value?.focus) {
    return <ThreadsView debug={debug.value} onOpenSource={opener("built")} onError={showRefusal} />;
  }
  if (debug.value?.state === "stopped") {
    return (
      <Empty icon="threads" title="Stopped in host code">
        <p>
          Threads show while the program stands in a kernel. Set a breakpoint in one, and continue.
        </p>
      </Empty>
    );
  }
  return (
    <Empty icon="threads" title="Every thread at once">
      <p>Stop in a kernel to see its blocks, warps and lanes, and any value across a block.</p>
      <Invitation action="debug" />
    </Empty>
  );
}

function MemoryTab() {
  if (debug.value) return <MemoryView debug={debug.value} onError={showRefusal} />;
  return (
    <Empty icon="memory" title="Buffers as pictures">
      <p>
        Stop the program to see any buffer as values, a plot or an image, and who wrote each cell.
      </p>
      <Invitation action="debug" />
    </Empty>
  );
}

function FindingsTab() {
  if (report.value) return <Findings key={findingsCount.value} report={report.value} />;
  return (
    <Empty icon="check" title="Bugs that a GPU hides">
      <p>One run finds races, stray accesses, uninitialised values, leaks and misused barriers.</p>
      <Invitation action="check" />
    </Empty>
  );
}

function ProfileTab() {
  if (profile.value) {
    const isStale =
      canRun.value && documents.value.some((open) => open.hasChangedSince("profiled"));
    return (
      <div class="pane">
        {isStale && (
          <div class="banner">
            <span>The code has changed since this profile.</span>
            <button onClick={() => start("profile")}>Profile again</button>
          </div>
        )}
        <div class="scroller">
          <ProfileView
            profile={profile.value}
            onOpenSource={canRun.value ? opener("profiled") : undefined}
          />
        </div>
      </div>
    );
  }
  return (
    <Empty icon="profile" title="What is slow, and why">
      <p>Count what each line costs, and see a warp's addresses against sectors and banks.</p>
      <Invitation action="profile" />
    </Empty>
  );
}

const TABS = {
  Frame: FrameTab,
  Threads: ThreadsTab,
  Memory: MemoryTab,
  Findings: FindingsTab,
  Profile: ProfileTab,
};

export function Views() {
  const Shown = TABS[shownView.value];
  const names = (Object.keys(TABS) as ViewName[]).filter(
    (name) => name !== "Frame" || mayDraw.value,
  );
  const isWide = isViewMaximized.value;
  return (
    <section class="pane" aria-label="Views">
      <Tabs
        names={canRun.value ? names : [shownView.value]}
        chosen={shownView}
        counts={{ Findings: report.value?.findings.length }}
      >
        <IconButton
          icon={isWide ? "restore" : "maximize"}
          label={isWide ? "Bring the editor back" : "Give this view the whole window"}
          onClick={() => (isViewMaximized.value = !isWide)}
        />
      </Tabs>
      <div class="view" role="tabpanel" aria-label={shownView.value}>
        <Shown />
      </div>
    </section>
  );
}
