// The part of a span's outline that only the figures across runs need.
import type { SpanKind } from "../conventions/convention.ts";
import { isResuming, NODESTEP } from "../conventions/nodestep.ts";
import { textAt } from "../conventions/values.ts";
import { callName, superstep } from "../reading/call_identity.ts";
import { spanType } from "../reading/fields.ts";
import { spanRetrieval } from "../reading/retrieval.ts";
import type { Span } from "../span/span.ts";
import { cut, cutLine, LIMITS } from "../text/compact.ts";
import { readEdges } from "../text/diagram.ts";

type Edges = Map<string | null, Set<string | null>>;

export interface ActivityOutline {
  /** The name of the graph or agent that it is a run of. */
  agent?: string;
  /** It is a graph's run, also one that its sender calls a chain. */
  isGraph?: boolean;
  /** For a graph's run with a diagram: by the id of each node, those that it leads to. */
  edges?: Edges;
  isResuming?: boolean;
  /** Set if it is a visit to a graph's node. `id` is the node's in the diagram. */
  node?: { name: string; id: string | null; superstep: number | null };
  /** The files or addresses of the documents that it retrieved. */
  sources?: string[];
}

/** One run after another has the same diagram, so their outlines share its edges. */
let latest = { diagram: "", edges: new Map() as Edges };

export function describeActivity(span: Span, kind: SpanKind, outline: ActivityOutline): void {
  if (kind === "model") return;
  const { attributes } = span;
  const type = kind === "chain" ? spanType(span) : kind;
  if (type === "node") {
    const id = textAt(attributes, NODESTEP.mermaidId);
    outline.node = {
      name: cut(callName(span, type), LIMITS.name),
      id: id ? cut(id, LIMITS.name) : null,
      superstep: superstep(span, type),
    };
  } else if (type === "run" || type === "agent") {
    outline.agent = cut(callName(span, type), LIMITS.name);
    outline.isGraph = type === "run";
  }
  if (kind === "run") {
    outline.isResuming = isResuming(span);
    const diagram = textAt(attributes, NODESTEP.diagram);
    if (diagram) outline.edges = edgesOf(diagram);
  }
  if (kind === "run" || kind === "node") return;
  const sources = spanRetrieval(span)?.documents?.flatMap(({ source, id }) => {
    const name = source?.replace(/, page [^,]*$/, "") ?? id;
    return name ? cutLine(name, LIMITS.name) : [];
  });
  // One more than a trace keeps, so that the trace knows that there were more.
  if (sources?.length) outline.sources = [...new Set(sources)].slice(0, LIMITS.sources + 1);
}

function edgesOf(diagram: string): Edges {
  if (diagram === latest.diagram) return latest.edges;
  const edges: Edges = new Map();
  for (const { from, to } of readEdges(diagram)) {
    edges.set(from, (edges.get(from) ?? new Set()).add(to));
  }
  latest = { diagram, edges };
  return edges;
}

/** A number for an attribute's key. Two keys may share one. */
export function keyDigest(key: string): number {
  let digest = 0;
  for (let at = 0; at < key.length; at++) digest = (digest * 31 + key.charCodeAt(at)) % 65_521;
  return digest;
}
