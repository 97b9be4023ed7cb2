import type { VNode } from "preact";
import { Markdown } from "../components/values/markdown.tsx";

/** Markdown, on a page that is otherwise not an island. */
export default function Prose({ text }: { text: string }): VNode {
  return <Markdown text={text} />;
}
