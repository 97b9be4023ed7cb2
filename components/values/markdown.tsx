import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { PlainText } from "./plain_text.tsx";

/** Parsing a longer text would hold up the page, so it shows as it is. */
const MAX_MARKDOWN_LENGTH = 60_000;
/** Text with none of these reads the same either way, and needs no parser. */
const MARKUP = /[*_`#>|~[&\\]|^\s*(?:[-+=]|\d+[.)])|:\/\//m;

let parser: typeof import("./markdown_nodes.tsx") | undefined;

export function isMarkdown(text: string): boolean {
  return text.length <= MAX_MARKDOWN_LENGTH && MARKUP.test(text);
}

/** Plain text on the server and until the parser has loaded. */
export function Markdown({ text }: { text: string }): JSX.Element {
  const [loaded, setLoaded] = useState(parser);
  const wanted = isMarkdown(text);
  useEffect(() => {
    if (wanted) import("./markdown_nodes.tsx").then((module) => setLoaded(parser = module));
  }, [wanted]);

  const content = useMemo((): ComponentChildren => {
    try {
      return wanted && loaded?.markdownNodes(text);
    } catch {
      // Thousands of nested quotes or lists overflow the parser's stack.
      return undefined;
    }
  }, [text, loaded]);
  return content ? <div class="markdown">{content}</div> : <PlainText text={text} prose />;
}
