import { type Claims, type Topic, TOPICS } from "./claims.ts";
import type { SpanKind } from "../conventions/convention.ts";
import { byRank, type Rank, rankOf } from "./rank.ts";
import type { Span } from "../span/span.ts";

/** A span, reduced to the claims for which no better-ranked span has been seen. */
export type Witness = Rank & Claims;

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
