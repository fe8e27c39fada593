// The project's files as a tree. A folder's rows are drawn only while it is open.
import { useSignal } from "@preact/signals";
import type { FileEntry } from "../../api/types";
import { baseName } from "../../drawing/format";
import { IconButton, Section } from "../shell/controls";
import { Icon } from "../shell/Icon";
import { dialog } from "../shell/layout";
import { project } from "../store";
import { activeDocument, files, openFile } from "./documents";

function Folder({ name, entries }: { name: string; entries: FileEntry[] }) {
  const isOpen = useSignal(entries.some(({ path }) => path === activeDocument.peek()?.path));
  return (
    <li>
      <button
        class="row"
        aria-expanded={isOpen.value}
        onClick={() => (isOpen.value = !isOpen.value)}
      >
        <Icon name={isOpen.value ? "down" : "right"} />
        {name}
      </button>
      {isOpen.value && <Tree entries={entries} />}
    </li>
  );
}

/** The entries' names are relative to this level. Those outside the project stand at the top. */
function Tree({ entries }: { entries: FileEntry[] }) {
  const folders = new Map<string, FileEntry[]>();
  const leaves = entries.filter(({ path, name }) => {
    const slash = name.indexOf("/");
    if (slash <= 0) return true;
    const folder = name.slice(0, slash);
    if (!folders.has(folder)) folders.set(folder, []);
    folders.get(folder)?.push({ path, name: name.slice(slash + 1) });
    return false;
  });
  return (
    <ul class="tree">
      {[...folders].map(([name, inside]) => (
        <Folder key={name} name={name} entries={inside} />
      ))}
      {leaves.map(({ path, name }) => (
        <li key={path}>
          <button
            class="row"
            title={name}
            aria-current={path === activeDocument.value?.path}
            onClick={() => openFile(path)}
          >
            <Icon name="file" />
            <span class="grow">{baseName(name)}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

export function Files() {
  const add = project.value?.kind === "folder" && (
    <IconButton icon="plus" label="New file" onClick={() => (dialog.value = "new-file")} />
  );
  return (
    <Section title="Files" actions={add}>
      <Tree entries={files.value.files} />
      {files.value.truncated && <p class="hint">The folder has more files than are listed.</p>}
    </Section>
  );
}
