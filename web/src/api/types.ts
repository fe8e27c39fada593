// What the server of `warpglass ui` takes and gives. docs/workbench-api.md has the rules.

export type Action = "run" | "check" | "profile" | "debug" | "verify";

/** Absolute, as nvcc, gdb and findings name files. */
export type Path = string;

export interface Project {
  kind: "source" | "folder" | "program" | "saved" | "lesson";
  name: string;
  /** Where programs are built and run. */
  folder: Path;
  /** The file to show first. */
  main: Path | null;
  /** Whether the program's own file names Vulkan's loader. */
  usesVulkan: boolean;
  lesson: Lesson | null;
}

/** Quotes in `arguments` and `nvccFlags` work as in a shell, and nothing is expanded. */
export interface Settings {
  arguments: string;
  /** For a .cu file. */
  nvccFlags: string;
  /** A shell command, which comes before each job. Empty for none. */
  build: string;
  /** A .cu file or a program. If it is empty, the newest CUDA program in the folder is taken. */
  program: string;
}

export interface Job {
  id: number;
  action: Action;
  phase: "building" | "running" | "ended";
  /** Null until it has ended. "failed" is for all that is neither the build's nor the program's. */
  outcome: "exited" | "stopped" | "build-failed" | "failed" | null;
  /** The exit status, or 128 and the signal. */
  status: number | null;
  /** A sentence on how it ended. */
  message: string;
}

export interface Diagnostic {
  file: Path;
  line: number;
  /** 0 if the compiler gave none. */
  column: number;
  severity: "error" | "warning";
  message: string;
}

export interface WantedBreakpoint {
  file: Path;
  line: number;
  condition?: string;
  enabled?: boolean;
}

export interface Breakpoint extends Required<WantedBreakpoint> {
  /** gdb's, while it has the breakpoint. */
  number: number | null;
  /** Why gdb refused it. */
  error: string | null;
}

/** A value of gdb's machine interface. Names inside lists are dropped. */
export type MiValue = string | MiValue[] | MiTuple;
export interface MiTuple {
  [name: string]: MiValue | undefined;
}

export interface MiReply {
  /** gdb's message if it refused the command. */
  error: string | null;
  results: MiTuple;
  /** What it printed meanwhile. */
  text: string;
}

export interface Debug {
  state: "starting" | "running" | "stopped";
  /** It stops at findings. */
  checks: boolean;
  /** Grows at each stop, and whenever the focus, the frame or a value may have changed. */
  epoch: number;
  /** The last `*stopped` record: `reason`, `bkptno`, `wpt`, `value`, `signal-name`... */
  stop: MiTuple | null;
  /** What gdb printed on the way to that stop, such as a finding. */
  text: string;
  /** The selected frame. */
  frame: { level: number; function: string; file: Path | null; line: number } | null;
  /** Null while a host thread is selected. */
  focus: Focus | null;
  /** Null until a frame has been captured. */
  capture: Capture | null;
  watchpoints: { number: number; expression: string }[];
}

export type Dim3 = [number, number, number];

export interface Focus {
  /** Counts launches from 0. */
  launch: number;
  kernel: string;
  gridSize: Dim3;
  blockSize: Dim3;
  /** Ranks, with x changing fastest. */
  block: number;
  thread: number;
  /** What a shader's thread stands for: "pixel (3,4) of primitive 2, in draw 0 of frame 1". */
  invocation: string | null;
}

export interface Capture {
  /** Counts this job's captures. */
  serial: number;
  /** At the frame's end, in a part of it that runs again, or past it. */
  standing: "held" | "replaying" | "left";
}

export interface State {
  /** Null while lessons are offered. */
  project: Project | null;
  /** Whether there are lessons to go back to. */
  hasLessons: boolean;
  remote: string | null;
  settings: Settings;
  job: Job | null;
  diagnostics: Diagnostic[];
  breakpoints: Breakpoint[];
  /** Null unless a debug job is running. The job ends when its program does. */
  debug: Debug | null;
  /** These grow whenever there is a new one to fetch. They are 0 while there is none. */
  findings: number;
  profile: number;
  /** What the page last stored: watches, open files and the like. */
  page: Record<string, unknown>;
}

export interface Output {
  job: number;
  /** "program" has its stdout, its stderr and the echo of its input. "gdb" is the console's. */
  stream: "build" | "program" | "gdb" | "note";
  text: string;
}

export interface Update {
  /** Pass it as `after` next time. */
  cursor: number;
  /** Null if it has not changed since `after`. */
  state: State | null;
  /** Starting a job drops the output of those before. */
  output: Output[];
  /** Whether some of this job's output was dropped just before these pieces. */
  skipped: boolean;
}

export interface FileEntry {
  path: Path;
  /** Relative to the project's folder, if it lies there. */
  name: string;
}

export interface FileList {
  files: FileEntry[];
  truncated: boolean;
}

export interface FileText {
  path: Path;
  /** With "\n" for line ends and no byte-order mark. Saving puts the file's own back. */
  text: string;
  /** Stands for the bytes on disk. */
  stamp: string;
  writable: boolean;
}

export interface LessonEntry {
  id: string;
  title: string;
  summary: string;
  started: boolean;
  done: boolean;
  /** Why it cannot be opened. */
  error: string | null;
}

export interface Lesson {
  id: string;
  title: string;
  /** Markdown, as the hints are. */
  task: string;
  /** Those that have been asked for. */
  hints: string[];
  hintCount: number;
  done: boolean;
  /** Of the last "verify" job. */
  results: { title: string; passed: boolean; reason: string }[];
}

/** "waiting" is for a block that the GPU has no room for yet. */
export type ThreadState = "waiting" | "running" | "diverged" | "barrier" | "done";

export interface Standing {
  state: ThreadState;
  file: Path | null;
  /** 0 for none. */
  line: number;
}

export interface GridView {
  blocks: number;
  /** Runs of cells that are alike. A cell stands for `step` blocks, and shows the first. */
  runs: (Standing & { cells: number })[];
  step: number;
}

export interface BlockView {
  /** The lanes of a warp that stand together. `lanes` is a mask. Each thread is in one group. */
  groups: (Standing & { warp: number; lanes: number })[];
}

export interface AcrossView {
  /** By thread. `number` is null unless the value is a finite number. */
  values: { text: string; number: number | null; line: number; isError: boolean }[];
}

// prettier-ignore
export type CellType =
  "i8" | "u8" | "i16" | "u16" | "i32" | "u32" | "i64" | "u64" | "f16" | "bf16" | "f32" | "f64";

export interface Allocation {
  /** It is below 2^53. */
  address: number;
  bytes: number;
  /** "cudaMalloc", "__shared__", "__device__"... */
  kind: string;
  /** A variable's name, or those of the pointers into it. It may be empty. */
  name: string;
  /** From the debug information, where that tells. */
  type: CellType | null;
  /** An array's dimensions. Empty for a pointer. */
  shape: number[];
}

/** Cell (r, c) lies at address + r * rowStride + c * columnStride. It has `size` bytes. */
export interface WindowRequest {
  address: number;
  size: 1 | 2 | 4 | 8;
  rows: number;
  columns: number;
  rowStride: number;
  columnStride: number;
}

export const UNINITIALIZED = 1;
export const CHANGED = 2;
export const OUTSIDE = 4;
/** Only `marks` gives this one. */
export const NAN = 8;

/** A matrix, cut into tiles. It has at most 1 GiB, 2^20 rows and 2^20 tiles. */
export interface MarksRequest {
  address: number;
  type: CellType;
  rows: number;
  columns: number;
  pitch: number;
  tileRows: number;
  tileColumns: number;
}

export interface WindowView {
  /** Base64: the cells, row by row, little-endian. */
  data: string;
  /** Base64: a byte for each cell, of the bits above. OUTSIDE is past the allocation's end. */
  flags: string;
  /** Whether those two bits mean anything for this allocation. */
  knowsUninitialized: boolean;
  knowsChanged: boolean;
}

/** The first two have a byte for each channel, and the others a word. */
export type TexelType = "unorm" | "srgb" | "f32" | "i32" | "u32";

export interface FrameImage {
  /** "Colour 0", "Depth", or the shader's name for it. */
  name: string;
  format: string;
  type: TexelType;
  channels: number;
  isColour: boolean;
  width: number;
  height: number;
  /** Or a volume's slices. A cube's faces are layers. */
  layers: number;
  /** A picture for each, with its layers below each other. */
  levels: number[];
  /** Only an attachment has one. It is the same in every pass that draws to that image. */
  surface?: number;
  /** At the start of a pass: its VkAttachmentLoadOp. */
  load?: number;
  /** These three are for an image that is bound to a shader. The first has the set too. */
  binding?: [number, number];
  isCube?: boolean;
  isVolume?: boolean;
}

export interface LackedImage {
  name: string;
  /** Why there is no picture, to follow "because". */
  lack: string;
}

export interface Step {
  /** "begin" and "end" are a render pass's. The last is a command buffer that we could not follow. */
  kind: "begin" | "draw" | "end" | "dispatch" | "passed-over";
  /** Counts the render passes and dispatches together. It is -1 for what was passed over. */
  part: number;
  /** Of a draw or a dispatch, as `shader draw` and `shader dispatch` count. */
  number?: number;
  /** As in Vulkan's indirect commands, or null if they are in a buffer. Or draws and dispatches. */
  counts?: number[] | null;
  isIndexed?: boolean;
  /** How its run here differs from the driver's. */
  caveat?: string;
  /** Why it did not run on the software GPU, to follow "because". */
  leftOut: string | null;
  shaders: { stage: Stage; name: string; kernel: number }[];
  /** Among the frame's images, as the step left them. At an "end" they are the driver's. */
  outputs: number[];
  inputs: number[];
}

export type Stage = "vertex" | "fragment" | "compute";

export interface CapturedFrame {
  number: number;
  /** The limit at which the capture ended early. */
  cutShort: string | null;
  steps: Step[];
  images: (FrameImage | LackedImage)[];
  /** Where each shader starts, by its kernel. */
  sources: Record<number, { file: Path | null; line: number }>;
}

/** What became of one fragment. Depths and channels are the bits of floats, or integers. */
export interface Fate {
  draw: number;
  primitive: number;
  instance: number;
  isShaded: boolean;
  isDiscarded: boolean;
  failedTest: "depth" | "depth bounds" | "stencil" | null;
  depth: number;
  colours: { surface: number; given: number[]; became: number[] }[];
}

/** Sample (r, c) is the texel (x + c * stepX, y + r * stepY). */
export interface TexelsRequest {
  picture: number;
  x: number;
  y: number;
  columns: number;
  rows: number;
  stepX: number;
  stepY: number;
}

/** With `stage`, it stops where that shader starts. The lists are the words of gdb's `shader`. */
export type Replay = { parts: number[]; stage?: Stage } & Partial<
  Record<
    "draw" | "dispatch" | "pixel" | "vertex" | "invocation" | "primitive" | "instance",
    number[]
  >
>;

/** Each view's request and reply. The program has to be stopped. */
export interface Views {
  grid: [{ first?: number; count?: number; cells: number }, GridView];
  block: [{ block: number }, BlockView];
  across: [{ expression: string }, AcrossView];
  allocations: [Nothing, { allocations: Allocation[] }];
  window: [WindowRequest, WindowView];
  /** Base64: a byte for each tile, row by row, with each flag that any of its cells has. */
  marks: [MarksRequest, { flags: string }];
  /** The first and last bytes of an allocation that the last step changed, as offsets. */
  changes: [{ address: number }, { range: [number, number] | null }];
  /** Of the shader that has the focus. */
  globals: [Nothing, { globals: { name: string; type: string }[] }];
  "captured-frame": [Nothing, CapturedFrame];
  /** Base64: the texels, row by row, little-endian. */
  texels: [TexelsRequest, { data: string }];
  /** Of the last replay that had a pixel, in the order of drawing. There are 1,000 at most. */
  fates: [Nothing, { fates: Fate[] }];
}

export interface Cell {
  address: number;
  type: CellType;
}

// prettier-ignore
export type Move =
  "continue" | "next" | "step" | "finish" | "pause" | "other-access" |
  "reverse-continue" | "reverse-next" | "reverse-step" | "reverse-finish";

type Nothing = Record<string, never>;

/** Each route's request and reply. All are POST api/NAME, with JSON both ways. */
export interface Routes {
  updates: [{ after: number }, Update];
  page: [Record<string, unknown>, Nothing];
  settings: [Partial<Settings>, Nothing];

  files: [Nothing, FileList];
  read: [{ path: Path }, FileText];
  /** Status 409 if the file no longer has that stamp. The stamp "" makes a new file. */
  save: [{ path: Path; text: string; stamp: string }, { stamp: string }];

  /**
   * Ends the job that is running, if there is one. For "debug": `checks` stops at findings, and
   * `until` goes on past those that are not of that kind at that line, and `frame` goes on
   * until that frame has been captured.
   */
  start: [
    {
      action: Action;
      checks?: boolean;
      nan?: boolean;
      until?: { kind: string; file: Path; line: number };
      frame?: number;
    },
    { job: number },
  ];
  stop: [Nothing, Nothing];
  /** `end` is Ctrl-D. */
  input: [{ text: string; end?: boolean }, Nothing];
  /** As `check --json` and `prof --json` write them. */
  findings: [Nothing, unknown];
  profile: [Nothing, unknown];

  /** Replaces the whole list. It works with or without gdb. */
  breakpoints: [{ breakpoints: WantedBreakpoint[] }, Nothing];
  /** These return at once, and the stop comes as an update. */
  move: [{ move: Move }, Nothing];
  "go-to-write": [Cell, Nothing];
  watch: [Cell, Nothing];
  /** The first whole frame from that number on. The program may be running. */
  capture: [{ frame?: number }, Nothing];
  replay: [Replay, Nothing];
  /** Ranks. */
  focus: [{ block: number; thread: number }, Nothing];
  frame: [{ level: number }, Nothing];
  /** The command and its answer also go to the "gdb" stream. */
  console: [{ command: string }, MiReply];
  /** MI commands, in order. Set `changes` if one changes a value or a watchpoint. */
  mi: [{ commands: string[]; changes?: boolean }, { replies: MiReply[] }];

  lessons: [Nothing, { lessons: LessonEntry[] }];
  /** Null goes back to the list. */
  "open-lesson": [{ id: string | null }, Nothing];
  hint: [Nothing, Nothing];
  /** Brings back the lesson's own files. The learner's are kept beside them as NAME.~N~. */
  "reset-lesson": [Nothing, Nothing];
}
