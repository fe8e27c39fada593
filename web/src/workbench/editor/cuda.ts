// CUDA's syntax: the C++ grammar, and on top of it the words that CUDA adds.
import { cpp } from "@codemirror/lang-cpp";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Prec, type Extension } from "@codemirror/state";
import { Decoration, MatchDecorator, ViewPlugin, type EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Path } from "../../api/types";

const QUALIFIERS =
  "__(?:global|device|host|shared|constant|managed|restrict|forceinline|noinline|launch_bounds|grid_constant)__";
const BUILT_INS = "threadIdx|blockIdx|blockDim|gridDim|warpSize";
const CALLS = "__[a-z]\\w*(?=\\()|atomic[A-Z]\\w*|cuda[A-Z]\\w*";

// Comments and strings are matched too, so that words in them are passed over.
const words = new MatchDecorator({
  regexp: new RegExp(
    `//.*|/\\*.*?(?:\\*/|$)|"(?:\\\\.|[^"\\\\])*"|(\\b${QUALIFIERS}|<<<|>>>(?=\\s*\\())|\\b(${BUILT_INS})\\b|\\b(${CALLS})`,
    "g",
  ),
  decorate(add, from, to, [, qualifier, builtIn, call]) {
    const name = qualifier ? "qualifier" : builtIn ? "built-in" : call ? "call" : null;
    if (name) add(from, to, Decoration.mark({ class: `cuda-${name}` }));
  },
});

const cudaWords = ViewPlugin.define(
  (view: EditorView) => ({
    marks: words.createDeco(view),
    update(update) {
      this.marks = words.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], color: "var(--keyword)" },
  { tag: [tags.typeName, tags.namespace], color: "var(--type)" },
  { tag: [tags.string, tags.character, tags.escape], color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--number)" },
  { tag: tags.comment, color: "var(--comment)" },
]);

/** Shaders are near enough to C++. Nothing for another kind of file, such as a Makefile. */
export function languageOf(path: Path): Extension {
  if (/\.(vert|frag|comp|glslh?|[vfpc]s|[vf]sh|hlsli?|fxh?|slang)$/i.test(path))
    return [cpp(), syntaxHighlighting(colours)];
  if (!/\.(cuh?|[ch](c|h|pp|xx|\+\+)?|inl|inc|ipp|tpp)$/i.test(path)) return [];
  return [cpp(), syntaxHighlighting(colours), Prec.highest(cudaWords)];
}
