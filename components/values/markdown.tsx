import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ON_SERVER } from "./collapsed.ts";
import { PlainText } from "./plain_text.tsx";

/** Parsing a longer text, or a paragraph with more emphasis marks, would hold up the page. */
const MAX_LENGTH = 60_000;
const MAX_MARKS = 1500;
/** Text with none of these reads the same either way, and needs no parser. */
const MARKUP = /[*_`#>|~[&\\]|^[ \t]*(?:[-+=]|\d+[.)])|:\/\//m;

let parser: typeof import("./markdown_nodes.tsx") | undefined;
const loadParser = async (): Promise<unknown> => parser = await import("./markdown_nodes.tsx");
if (ON_SERVER) loadParser();

function isMarkdown(text: string): boolean {
  return text.length <= MAX_LENGTH && MARKUP.test(text) &&
    text.split("\n\n").every((paragraph) => paragraph.split(/[*_~]/).length <= MAX_MARKS);
}

/**
 * Text as Markdown. The parser is as large as the rest of a page's script, so the browser keeps what
 * the server has formatted, and loads the parser only for text that comes later.
 */
export function Markdown({ text }: { text: string }): JSX.Element {
  const wanted = useMemo(() => isMarkdown(text), [text]);
  const served = useRef<HTMLDivElement>(null);
  const [servedText, setServedText] = useState(wanted && !parser && !ON_SERVER ? text : null);
  const [loaded, setLoaded] = useState(false);
  useLayoutEffect(() => {
    if (served.current?.querySelector(".markdown")) return;
    setServedText(null);
    if (wanted && !parser) loadParser().then(() => setLoaded(true));
  }, [text]);

  const content = useMemo((): ComponentChildren => {
    try {
      return wanted && parser?.markdownNodes(text);
    } catch {
      // Thousands of nested quotes or lists overflow the parser's stack.
      return undefined;
    }
  }, [text, loaded, servedText]);

  if (servedText === text) {
    // Hydration leaves the children of such an element as they are.
    // deno-lint-ignore react-no-danger
    return <div key="served" ref={served} dangerouslySetInnerHTML={{ __html: "" }} />;
  }
  return (
    <div>{content ? <div class="markdown">{content}</div> : <PlainText text={text} prose />}</div>
  );
}
