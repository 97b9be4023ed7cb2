// What a completed trace produced.
import { fieldText } from "../reading/fields.ts";
import { inputMessages, outputMessages } from "../reading/span_messages.ts";
import { byEnd, type TreeRow, walk } from "../span/tree.ts";
import { finalText, returnedBy, textOfProduct } from "./answer_text.ts";
import type { SpanOf, SpanOutline } from "./outline.ts";
import { productOf } from "./product.ts";

type Row = TreeRow<SpanOutline>;

export interface Answer {
  text: string;
  spanId: string;
}

/** Gives what `returnedBy` finds in a span, or the start of it, and `undefined` for nothing. */
type ReadReturned = (outline: SpanOutline, hasGraph: boolean) => string | undefined;

/**
 * What the outermost agent or graph returned. The last model call is used only if that was not
 * recorded, because it may have been a moderator's or a judge's.
 */
export function findAnswer(
  rows: readonly Row[],
  spanOf: SpanOf,
  readReturned: ReadReturned = (outline, hasGraph) =>
    returnedBy(spanOf(outline), hasGraph) || undefined,
): Answer | null {
  // A trace may be all inside a tool, as that of an MCP server is.
  const top = rows.filter(({ span, parent }) =>
    parent ? !parent.parent && parent.span.kind === "tool" : span.kind !== "tool"
  );
  return answerAmong(top, spanOf, readReturned);
}

function answerAmong(
  rows: readonly Row[],
  spanOf: SpanOf,
  readReturned: ReadReturned,
): Answer | null {
  const isAgent = (row: Row): boolean => row.span.kind === "agent" || isGraph(row);
  const candidates = outermost(rows, (row) => {
    const { kind, parentSpanId } = row.span;
    return isAgent(row) || kind === "chain" || kind === "model" ||
      (kind === "other" && parentSpanId === null);
  });
  // A chain may be internal to an SDK, so its output counts only if no model call ends after it.
  const source = candidates.find(isAgent) ?? candidates.at(0);
  if (!source || source.span.kind === "model") return lastModelAnswer(rows, spanOf);
  if (isGraph(source)) return graphAnswer(source, spanOf);

  const graphs = outermost(source.children, isGraph);
  const text = readReturned(source.span, graphs.length > 0);
  if (text !== undefined) return { text, spanId: source.span.spanId };
  if (source.span.kind === "other") return answerAmong(source.children, spanOf, readReturned);
  if (graphs.length > 0) return graphAnswer(graphs[0], spanOf);
  return lastModelAnswer(source.span.kind === "agent" ? source.children : rows, spanOf);
}

function isGraph({ span, children }: Row): boolean {
  if (span.kind === "chain") return span.isGraph === true;
  return span.kind === "run" || (span.kind === "other" && children.some(isNode));
}

function isNode({ span }: Row): boolean {
  return span.kind === "node";
}

/** The outermost rows that pass a test, the last to end first. Spans inside tools are left out. */
function outermost(rows: readonly Row[], test: (row: Row) => boolean): Row[] {
  const found: Row[] = [];
  walk(rows, (row) => {
    if (!test(row)) return row.span.kind !== "tool";
    found.push(row);
    return false;
  });
  return found.sort((a, b) => byEnd(b.span, a.span));
}

function graphAnswer(run: Row, spanOf: SpanOf): Answer | null {
  const span = spanOf(run.span);
  const nodes = run.children.filter(({ span }) => span.kind === "node" || span.node);
  const product = productOf(span, nodes.map(({ span }) => () => spanOf(span)));
  if (product) {
    const text = textOfProduct(product);
    return text ? { text, spanId: span.spanId } : null;
  }
  // If the state was cut off, the last model call gives the answer only if the state had messages.
  const output = fieldText(span, "output");
  return output && !output.includes('"messages"') ? null : lastModelAnswer(run.children, spanOf);
}

/** What the model call that ended last said, leaving out those without messages. */
function lastModelAnswer(rows: readonly Row[], spanOf: SpanOf): Answer | null {
  const calls = outermost(rows, ({ span }) => span.kind === "model");
  for (const row of calls) {
    const span = spanOf(row.span);
    const output = outputMessages(span, {
      parent: row.parent ? spanOf(row.parent.span) : undefined,
    });
    if (output.length === 0 && row !== calls.at(-1) && inputMessages(span).length === 0) continue;
    const text = finalText(output.at(-1));
    return text ? { text, spanId: span.spanId } : null;
  }
  return null;
}
