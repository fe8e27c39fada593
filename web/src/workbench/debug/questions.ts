// What the page asks gdb about the stopped program, through its machine interface.
import { call, miQuote, view } from "../../api/client";
import type { MiReply, MiTuple, Path } from "../../api/types";
import { attempt, notice } from "../store";

const MOST_CHILDREN = 100;
export const MOST_FRAMES = 100;

export interface Value {
  name: string;
  text: string;
  type?: string;
  isError?: boolean;
  hasChildren: boolean;
  /** gdb's variable object, for a part of something else. Otherwise the name is an expression. */
  object?: string;
  /** If it is open. */
  children?: Value[];
}

export interface Frame {
  level: number;
  name: string;
  file: Path | null;
  line: number;
}

type Fields = Record<string, string | undefined>;

async function ask(commands: string[], changes = false): Promise<MiReply[]> {
  return commands.length > 0 ? (await call("mi", { commands, changes })).replies : [];
}

function rows(results: MiTuple, name: string): Fields[] {
  return (results[name] ?? []) as Fields[];
}

export async function evaluate(expressions: string[]): Promise<Value[]> {
  const replies = await ask(
    expressions.map((each) => `-data-evaluate-expression ${miQuote(each)}`),
  );
  return replies.map(({ error, results }, index) => {
    const text = error ?? String(results.value);
    const hasChildren = !error && /^(\{|0x|@0x|\(.*\) 0x|std::)/.test(text);
    return { name: expressions[index], text, isError: error !== null, hasChildren };
  });
}

export async function frames(): Promise<Frame[]> {
  const [{ results }] = await ask([`-stack-list-frames 0 ${MOST_FRAMES - 1}`]);
  return rows(results, "stack").map((frame) => ({
    level: Number(frame.level),
    name: frame.func ?? "??",
    file: frame.fullname ?? null,
    line: Number(frame.line ?? 0),
  }));
}

/** Locals by name, then arguments. An array or a container is read only when it is opened. */
export async function variables(): Promise<Value[]> {
  const [{ results }] = await ask(["-stack-list-variables --simple-values"]);
  // gdb lists the innermost scope first, and a name there hides those further out.
  const visible = rows(results, "variables").filter(
    ({ name }, index, all) => all.findIndex((other) => other.name === name) === index,
  );
  visible.sort(
    (a, b) =>
      (a.arg ?? "").localeCompare(b.arg ?? "") ||
      (a.arg ? 0 : `${a.name}`.localeCompare(`${b.name}`, "en", { numeric: true })),
  );
  const small = visible.filter(
    ({ type = "", value }) => !value && !/\[|std::(?!string$)/.test(type),
  );
  const structs = await evaluate(small.map(({ name = "" }) => name));
  return visible.map(({ name = "", type = "", value }) => ({
    name,
    type,
    text: value ?? structs.find((struct) => struct.name === name)?.text ?? type,
    hasChildren: value === undefined || /[*&]/.test(type),
  }));
}

/** A shader's inputs, outputs and resources. What is large is read only when it is opened. */
export async function shaderGlobals(): Promise<Value[]> {
  const { globals } = await view("globals", {});
  const isPlain = (type: string) => /^(\w*vec\d|bool|u?int\w*|float\w*|double)$/.test(type);
  const plain = await evaluate(globals.filter(({ type }) => isPlain(type)).map(({ name }) => name));
  return globals.map(({ name, type }) => ({
    name,
    type,
    text: type,
    hasChildren: true,
    ...plain.find((value) => value.name === name),
  }));
}

// An expression always gets the same object, and the old one is deleted first, so none pile up.
const objects = new Map<string, string>();

async function childrenOfObject(object: string, before: string[] = []): Promise<Value[]> {
  const list = `-var-list-children --all-values ${miQuote(object)} 0 ${MOST_CHILDREN}`;
  const { results } = (await ask([...before, list]))[before.length];
  const children: Value[] = [];
  for (const { name = "", exp = "", value, type, numchild, dynamic } of rows(results, "children")) {
    // In C++, gdb puts members under "public", "private" and "protected", which have no type.
    if (type === undefined) {
      children.push(...(await childrenOfObject(name)));
      continue;
    }
    const hasChildren = numchild !== "0" || dynamic === "1";
    const label = /^\d+$/.test(exp) ? `[${exp}]` : exp;
    children.push({ name: label, text: value ?? "", type, hasChildren, object: name });
  }
  if (results.has_more === "1") {
    children.push({
      name: "…",
      text: `only the first ${MOST_CHILDREN}`,
      hasChildren: false,
      isError: true,
    });
  }
  return children;
}

function childrenOf({ name, object }: Value, path: string): Promise<Value[]> {
  if (object) return childrenOfObject(object);
  const root = objects.get(path) ?? `page${objects.size}`;
  objects.set(path, root);
  return childrenOfObject(root, [`-var-delete ${root}`, `-var-create ${root} * ${miQuote(name)}`]);
}

export const pathOf = (parent: string, { name }: Value): string => `${parent}\n${name}`;

/** Reads the parts of those values, and of their parts, whose paths are in `open`. */
export async function withParts(values: Value[], parent: string, open: string[]): Promise<Value[]> {
  for (const value of values) {
    const path = pathOf(parent, value);
    if (!value.hasChildren || !open.includes(path)) continue;
    value.children = await withParts(await childrenOf(value, path), path, open);
  }
  return values;
}

async function change(command: string): Promise<void> {
  const error = (await attempt(ask([command], true)))?.[0].error;
  if (error) notice.value = error;
}

export function assign({ name, object }: Value, text: string): Promise<void> {
  return change(
    object
      ? `-var-assign ${miQuote(object)} ${miQuote(text)}`
      : `-data-evaluate-expression ${miQuote(`(${name}) = (${text})`)}`,
  );
}

export async function stopOnChange(expression: string): Promise<void> {
  // Unlike -break-watch, the console's command follows an address when the expression has a local.
  const error = (await attempt(call("console", { command: `watch ${expression}` })))?.error;
  if (error) notice.value = error;
}

export function removeWatchpoint(number: number): Promise<void> {
  return change(`-break-delete ${number}`);
}
