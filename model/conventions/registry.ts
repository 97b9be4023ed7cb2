// All the conventions, and those that apply to one span.
import type { Attributes, Span } from "../span/span.ts";
import type { Convention, Field, FieldReader } from "./convention.ts";
import { adk } from "./adk.ts";
import { anthropic } from "./anthropic.ts";
import { claudeCode } from "./claude_code.ts";
import { crewAi } from "./crew_ai.ts";
import { geminiCli } from "./gemini_cli.ts";
import { genAi } from "./gen_ai.ts";
import { genAiEvents } from "./gen_ai_events.ts";
import { genAiLegacy } from "./gen_ai_legacy.ts";
import { genkit } from "./genkit.ts";
import { langChain } from "./lang_chain.ts";
import { langSmith } from "./lang_smith.ts";
import { langfuse } from "./langfuse.ts";
import { liteLlm } from "./lite_llm.ts";
import { liveKit } from "./live_kit.ts";
import { llamaIndex } from "./llama_index.ts";
import { mastra } from "./mastra.ts";
import { mlFlow } from "./ml_flow.ts";
import { nodestep } from "./nodestep.ts";
import { nooa } from "./nooa.ts";
import { openAiAgents } from "./open_ai_agents.ts";
import { openInference } from "./open_inference.ts";
import { openLit } from "./open_lit.ts";
import { openLlmetry } from "./open_llmetry.ts";
import { pipecat } from "./pipecat.ts";
import { pydanticAi } from "./pydantic_ai.ts";
import { restated } from "./restated.ts";
import { semanticKernel } from "./semantic_kernel.ts";
import { smolagents } from "./smolagents.ts";
import { springAi } from "./spring_ai.ts";
import { strands } from "./strands.ts";
import { vercel } from "./vercel.ts";

/** A convention that refines another must come before it, because the first answer wins. */
const CONVENTIONS: readonly Convention[] = [
  restated,
  nodestep,
  mastra,
  adk,
  claudeCode,
  geminiCli,
  genkit,
  langSmith,
  liteLlm,
  liveKit,
  openLit,
  pipecat,
  semanticKernel,
  springAi,
  strands,
  openLlmetry,
  genAi,
  nooa,
  crewAi,
  llamaIndex,
  openAiAgents,
  smolagents,
  openInference,
  vercel,
  pydanticAi,
  anthropic,
  langfuse,
  mlFlow,
  langChain,
  genAiEvents,
  genAiLegacy,
];

export const NOT_PROVIDERS: ReadonlySet<unknown> = new Set(
  CONVENTIONS.flatMap(({ notProviders = [] }) => notProviders),
);

/** Where a span may state a field. */
export interface FieldSources {
  readers: readonly FieldReader[];
  /** The preferred one first. */
  keys: readonly string[];
}

/** The conventions that apply to a span, with their keys and readers merged for each field. */
export interface Rules {
  conventions: readonly Convention[];
  fields: ReadonlyMap<Field, FieldSources>;
  ownNames: RegExp;
}

const RECOGNISERS = CONVENTIONS.flatMap(({ recognises }) => recognises ?? []);
/**
 * Senders decide which conventions apply together, so the cache is emptied when it reaches this
 * size.
 */
const CACHE_SIZE = 256;

/** The key has one bit for each recogniser, which is set if it matched. */
const rulesOfSelection = new Map<number, Rules>();

/** By a span's layout and name, the rules of the latest such span, and its scope's name. */
const rulesOfLayout = new Map<object, Map<string, { scope: string; rules: Rules }>>();
const MAX_NAMES = 4096, MAX_NAME_LENGTH = 200;
let nameCount = 0;

interface CachedSpan {
  attributes: Attributes;
  rules: Rules;
  metadata?: ReadonlyMap<string, unknown>;
}

/** The span that was read last. Many functions ask about the same span in a row. */
let latest: CachedSpan | undefined;

function cacheFor(span: Span): CachedSpan {
  const { attributes } = span;
  if (attributes === latest?.attributes) return latest;
  // A span keeps its whole request in memory, so it is released when the current task ends.
  if (!latest) queueMicrotask(() => latest = undefined);
  return latest = { attributes, rules: findRules(span), metadata: undefined };
}

/**
 * The rules for a span. Selecting them once saves looking for every SDK's attributes in every span.
 */
export function rulesOf(span: Span): Rules {
  return cacheFor(span).rules;
}

/** Spans of one kind have one layout. Their rules leave out the keys that they do not have. */
function findRules(span: Span): Rules {
  const { name, scope: { name: scope }, attributes } = span;
  const { layout } = attributes;
  // The cache keeps both names, and senders choose how long they are.
  const isLong = name.length > MAX_NAME_LENGTH || scope.length > MAX_NAME_LENGTH;
  if (layout === undefined || isLong) return selectRules(span);
  const byName = rulesOfLayout.get(layout) ?? new Map();
  const known = byName.get(name);
  if (known?.scope === scope) return known.rules;
  const selected = selectRules(span);
  // Spans that differ only in name, such as requests to many addresses, share their rules.
  const other: Rules | undefined = byName.values().next().value?.rules;
  const rules = other?.conventions === selected.conventions ? other : narrow(selected, attributes);
  rulesOfLayout.set(layout, byName.set(name, { scope, rules }));
  if (++nameCount % MAX_NAMES === 0) rulesOfLayout.clear();
  return rules;
}

function narrow({ conventions, fields, ownNames }: Rules, attributes: Attributes): Rules {
  const stated = new Map<Field, FieldSources>();
  for (const [field, { readers, keys: all }] of fields) {
    const keys = all.filter((key) => attributes.has(key));
    if (readers.length + keys.length > 0) stated.set(field, { readers, keys });
  }
  return { conventions, fields: stated, ownNames };
}

function selectRules({ name, scope, attributes }: Span): Rules {
  // A stored span's fields are getters, which would otherwise run for each recogniser.
  const span = { name, scope, attributes };
  let selection = 0;
  for (const recognises of RECOGNISERS) selection = 2 * selection + (recognises(span) ? 1 : 0);
  let rules = rulesOfSelection.get(selection);
  if (!rules) {
    if (rulesOfSelection.size >= CACHE_SIZE) rulesOfSelection.clear();
    rules = mergeRules(CONVENTIONS.filter((convention) => convention.recognises?.(span) ?? true));
    rulesOfSelection.set(selection, rules);
  }
  return rules;
}

/** With the same properties in every convention, V8 reads each of them in one step. */
const EVERY_PROPERTY = Object.fromEntries(
  CONVENTIONS.flatMap(Object.keys).map((name) => [name, undefined]),
);

function mergeRules(conventions: readonly Convention[]): Rules {
  const patterns = conventions.flatMap(({ ownNames }) => ownNames?.source ?? []);
  const fields = new Map<Field, { readers: FieldReader[]; keys: string[] }>();
  const sourcesOf = (field: string) =>
    fields.get(field as Field) ??
      fields.set(field as Field, { readers: [], keys: [] }).get(field as Field)!;
  // The standard's names come first: they are the commonest, and win over an older spelling.
  for (const { keys, readers = {} } of new Set([genAi, ...conventions])) {
    for (const [field, names] of Object.entries(keys)) sourcesOf(field).keys.push(...names);
    for (const [field, reader] of Object.entries(readers)) sourcesOf(field).readers.push(reader);
  }
  return {
    conventions: conventions.map((convention) => ({ ...EVERY_PROPERTY, ...convention })),
    fields,
    ownNames: RegExp(patterns.join("|")),
  };
}

/**
 * The first answer that the conventions of a span give.
 *
 * @example
 * firstAnswer(span, (convention) => convention.halt?.(span));
 */
export function firstAnswer<T>(
  span: Span,
  ask: (convention: Convention) => T | undefined,
): T | undefined {
  for (const convention of rulesOf(span).conventions) {
    const answer = ask(convention);
    if (answer !== undefined) return answer;
  }
}

/** Why a span failed by its sender's own attributes, whatever its status says. */
export function statedFailure(span: Span): string | undefined {
  return firstAnswer(span, (convention) => convention.failure?.(span));
}

const NO_METADATA: ReadonlyMap<string, unknown> = new Map();

/** All the metadata of a span, including what SDKs add for their own use. */
export function statedMetadata(span: Span): ReadonlyMap<string, unknown> {
  const cached = cacheFor(span);
  if (cached.metadata) return cached.metadata;
  let stated: Map<string, unknown> | undefined;
  for (const convention of cached.rules.conventions) {
    const entries = convention.metadata?.(span);
    if (entries) { for (const [name, value] of entries) (stated ??= new Map()).set(name, value); }
  }
  return cached.metadata = stated ?? NO_METADATA;
}
