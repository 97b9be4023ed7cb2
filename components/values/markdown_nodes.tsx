import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h, type JSX } from "preact";
import { ExternalLink, Media } from "./media.tsx";

/** Builds elements from Markdown's tokens. No HTML is parsed, so markup in the text stays text. */
export function markdownNodes(text: string): ComponentChildren {
  return nodes(Lexer.lex(text, { gfm: true, breaks: true }));
}

function nodes(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(node);
}

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens ? nodes(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, nodes(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, nodes(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre><code>{token.text}</code></pre>;
    case "list": {
      const items = token.items.map((item, key) => <li key={key}>{nodes(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "link":
      return <ExternalLink url={token.href}>{nodes(token.tokens)}</ExternalLink>;
    case "image":
      return <Media url={token.href} label={token.text || "Image"} />;
    case "table":
      return table(token);
    default:
      return <span class="markdown-literal">{token.raw}</span>;
  }
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const cells = (tag: "th" | "td", row: Tokens.TableCell[]): ComponentChildren =>
    row.map(({ align, tokens }) => h(tag, { style: { textAlign: align } }, nodes(tokens)));
  return (
    <div class="markdown-table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>{rows.map((row, key) => <tr key={key}>{cells("td", row)}</tr>)}</tbody>
      </table>
    </div>
  );
}

const ENTITIES = new Map(
  Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }),
);

function decodeEntities(text: string): string {
  return text.replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|([a-z]+));/gi, (entity, code, name) => (
    code ? String.fromCodePoint(Number(`0${code}`)) : ENTITIES.get(name) ?? entity
  ));
}
