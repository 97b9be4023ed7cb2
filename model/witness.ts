import { compare, cut, cutLine, LIMITS } from "./compact.ts";
import type { SpanKind } from "./conventions/convention.ts";
import { fieldText } from "./conventions/fields.ts";
import { NODESTEP, type Outcome, runOutcome, runSpanName } from "./conventions/nodestep.ts";
import { BATCH, type Evaluation, EXPERIMENT, readEvaluation } from "./conventions/nooa.ts";
import { metadataThread, SESSION } from "./conventions/open_inference.ts";
import { hasFailed, SERVICE_NAME } from "./conventions/open_telemetry.ts";
import { textAt } from "./conventions/values.ts";
import { runInput, spanHint, spanQuestion } from "./question.ts";
import { anchorOf, resumeText, sideBranch } from "./run_facts.ts";
import type { Span } from "./span.ts";

/** Where a span stands among those of its trace, the outermost first. */
export interface Rank {
  id: string;
  start: bigint;
  /** Absent while the span is open. */
  end?: bigint;
  /** Its kind's place in {@link NESTING}. Absent for a graph run. */
  level?: number;
  /** It has a parent. */
  child?: true;
}

/** What the best-ranked span that knows it says of the trace. */
export interface Claims {
  name?: string;
  service?: string;
  /** The named span itself failed. */
  failed?: true;
  /** How the outermost graph run ended. A node without its run shows one in progress. */
  run?: Outcome | "running" | "unstated";
  resumed?: string;
  branch?: string;
  anchor?: string;
  /** How the outermost agent ended. */
  agent?: "completed" | "failed" | "running";
  /** The question, in order of preference. */
  input?: string;
  question?: string;
  hint?: string;
  /** A graph's thread, which wins over the other two. */
  thread?: string;
  conversation?: string;
  /** `true` stands for the same text as `thread`. */
  session?: string | true;
  experiment?: string;
  batch?: string;
  evaluation?: Evaluation;
}

/** A span, reduced to the claims for which no better-ranked span has been seen. */
export type Witness = Rank & Claims;

/** Node's clock ticks in milliseconds, so a span often starts together with its parent. */
const NESTING: readonly SpanKind[] = ["run", "agent", "chain", "node", "other", "tool", "model"];

export function rankOf(span: Span, kind: SpanKind): Rank {
  const rank: Rank = { id: span.spanId, start: span.start };
  if (!span.open) rank.end = span.end;
  if (kind !== "run") rank.level = NESTING.indexOf(kind);
  if (span.parentSpanId !== null) rank.child = true;
  return rank;
}

/** A total order, in which a finished span comes before its own announcement. */
export function byRank(a: Rank, b: Rank): number {
  if (a.child !== b.child) return a.child ? 1 : -1;
  return compare(a.start, b.start) || (a.level ?? 0) - (b.level ?? 0) ||
    compare(b.end ?? -1n, a.end ?? -1n) || compare(a.id, b.id);
}

/** One thing to learn about a trace. */
interface Topic {
  key: keyof Claims;
  /** Further claims that come from the same span. */
  with?: readonly (keyof Claims)[];
  /** An earlier topic that makes this one pointless for good. */
  unless?(known: ReadonlySet<keyof Claims>, rooted: boolean): boolean;
  read(span: Span, kind: SpanKind): Claims | undefined;
}

function text(
  key: keyof Claims,
  read: (span: Span, kind: SpanKind) => string | undefined,
  shorten: (text: string) => string = (value) => cut(value, LIMITS.id),
): Topic {
  return {
    key,
    read(span, kind) {
      const value = read(span, kind);
      return value ? { [key]: shorten(value) } : undefined;
    },
  };
}

const asInput = (value: string) => cutLine(value, LIMITS.input);
const inputSettled: Topic["unless"] = (known, rooted) => rooted && known.has("input");

const TOPICS: readonly Topic[] = [
  { key: "name", with: ["service", "failed"], read: readHead },
  { key: "run", with: ["resumed", "branch", "anchor"], read: readRun },
  { key: "agent", unless: (known) => known.has("run"), read: readAgent },
  text("input", (span, kind) => kind === "run" ? runInput(span) : undefined, asInput),
  { ...text("question", spanQuestion, asInput), unless: inputSettled },
  {
    ...text("hint", spanHint, asInput),
    unless: (known, rooted) => known.has("question") || inputSettled(known, rooted),
  },
  text("thread", (span) => textAt(span.attributes, NODESTEP.thread)),
  {
    ...text("conversation", (span) => fieldText(span, "conversation") ?? metadataThread(span)),
    unless: (known) => known.has("thread"),
  },
  text("session", sessionOfSpan),
  text("experiment", (span) => textAt(span.resource.attributes, EXPERIMENT)),
  text("batch", (span) => textAt(span.resource.attributes, BATCH)),
  { key: "evaluation", read: readVerdict },
];

/** The session of a span. NOOA's importer renames a session on the resource, so that wins. */
export function sessionOfSpan(span: Span): string | undefined {
  return textAt(span.resource.attributes, SESSION) || textAt(span.attributes, SESSION);
}

function readHead(span: Span, kind: SpanKind): Claims {
  const graph = kind === "node" && span.parentSpanId && textAt(span.attributes, NODESTEP.graphName);
  const claims: Claims = { name: cut(graph ? runSpanName(graph) : span.name, LIMITS.name) };
  const service = textAt(span.resource.attributes, SERVICE_NAME);
  if (service) claims.service = cut(service, LIMITS.name);
  if (hasFailed(span)) claims.failed = true;
  return claims;
}

function readRun(span: Span, kind: SpanKind): Claims | undefined {
  if (kind === "node" && span.parentSpanId) return { run: "running" };
  if (kind !== "run") return undefined;
  return {
    run: span.open ? "running" : runOutcome(span) ?? "unstated",
    resumed: resumeText(span),
    branch: sideBranch(span),
    anchor: anchorOf(span),
  };
}

function readAgent(span: Span, kind: SpanKind): Claims | undefined {
  if (kind !== "agent" && kind !== "chain") return undefined;
  return { agent: span.open ? "running" : hasFailed(span) ? "failed" : "completed" };
}

function readVerdict(span: Span): Claims | undefined {
  const evaluation = readEvaluation(span);
  if (!evaluation) return undefined;
  evaluation.testId &&= cut(evaluation.testId, LIMITS.name);
  evaluation.scorers &&= evaluation.scorers.slice(0, LIMITS.scorers)
    .map(([name, score]) => [cutLine(name, LIMITS.listedName), score]);
  return { evaluation };
}

/** Gives each topic to the best-ranked candidate that has a claim, and asks none behind it. */
function elect<T extends { rank: Rank }>(
  candidates: T[],
  claimsOf: (candidate: T, topic: Topic) => Claims | undefined,
): Witness[] {
  candidates.sort((a, b) => byRank(a.rank, b.rank));
  const rooted = !candidates[0].rank.child;
  const known = new Set<keyof Claims>();
  const elected = new Map<T, Witness>();
  for (const topic of TOPICS) {
    if (topic.unless?.(known, rooted)) continue;
    for (const candidate of candidates) {
      const claims = claimsOf(candidate, topic);
      if (!claims) continue;
      const witness: Witness = elected.get(candidate) ?? copyRank(candidate.rank);
      elected.set(candidate, witness);
      copyClaim(claims, witness, topic.key);
      for (const key of topic.with ?? []) copyClaim(claims, witness, key);
      if (topic.key === "session" && witness.session === witness.thread) witness.session = true;
      known.add(topic.key);
      break;
    }
  }
  return [...elected.values()].sort(byRank);
}

function copyRank({ id, start, end, level, child }: Rank): Rank {
  const rank: Rank = { id, start };
  if (end !== undefined) rank.end = end;
  if (level !== undefined) rank.level = level;
  if (child) rank.child = child;
  return rank;
}

function copyClaim<Key extends keyof Claims>(from: Claims, to: Claims, key: Key): void {
  if (from[key] !== undefined) to[key] = from[key];
}

export function findWitnesses(spans: readonly Span[], kinds: readonly SpanKind[]): Witness[] {
  const candidates = spans.map((span, i) => ({
    span,
    kind: kinds[i],
    rank: rankOf(span, kinds[i]),
  }));
  return elect(candidates, ({ span, kind }, topic) => topic.read(span, kind));
}

export function mergeWitnesses(a: readonly Witness[], b: readonly Witness[]): Witness[] {
  return elect([...a, ...b].map((rank) => ({ rank })), ({ rank: witness }, { key }) => {
    if (key === "session" && witness.session === true) return { session: witness.thread };
    return witness[key] === undefined ? undefined : witness;
  });
}
