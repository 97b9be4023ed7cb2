// Describes where a rerun diverged from its recording, with the same wording and diff as Compare.
import { callersOf } from "../compare/calls.ts";
import { changesIn } from "../compare/comparison.ts";
import { sectionLines } from "../compare/section_text.ts";
import { diffJson } from "../diff/diff.ts";
import { indent, type Lines, lines } from "../text/lines.ts";
import { formatToolCall, messageText, withSpeaker } from "../messages/messages.ts";
import { clip, spacedJson } from "../text/format.ts";
import { textOf } from "../text/json.ts";
import type { CallRequest } from "./recording/call_request.ts";
import type { FormPair } from "./matching/forms.ts";
import type { CallRecord } from "./recording/call_record.ts";

const DIFF_LIMITS = { offset: 0, changes: 8, characters: 1_200 };
const NO_NOTES = { doubt: null, ignored: [], ignoredCount: 0 };
const NOUNS = { pause: "the pause of", resume: "the resume of" } as Record<string, string>;
const GIVEN_NAMES = { pause: "question", resume: "answer", retrieval: "query" } as Record<
  string,
  string
>;

/** Names a recorded call, as in `model call 2, gpt-5 (in refunds › think)`. */
export function nameOf({ kind, name, number, call, isImplied }: CallRecord): string {
  const within = isImplied ? [] : callersOf(call).map(({ name }) => name);
  return callText(kind === "model" ? `model call ${number},` : NOUNS[kind] ?? kind, name, within);
}

function callText(noun: string, name: string, within: readonly string[]): string {
  const path = within.slice(-8).map((name) => clip(name, 40)).join(" › ");
  return `${noun} ${clip(name)}${path && ` (in ${path})`}`;
}

export function changedText(recorded: CallRecord, differences: readonly FormPair[]): string {
  const partOf = ({ aspect }: FormPair): string => GIVEN_NAMES[recorded.kind] ?? aspect;
  const parts = new Intl.ListFormat("en-GB").format(differences.map(partOf));
  return text(
    `${nameOf(recorded)} differs in its ${parts}.`,
    differences.map((pair) => {
      const { aspect, a, b } = pair;
      const changes = changesIn({
        a,
        b,
        shortened: [false, false],
        isConversation: aspect === "prompt",
        diff: () => diffJson(a, b),
      });
      return sectionLines({ aspect, ...NO_NOTES, ...changes }, partOf(pair), DIFF_LIMITS);
    }),
  );
}

/** `next` is what the recording would have gone on with. */
export function unrecordedText(
  asked: CallRequest,
  within: readonly string[],
  next?: CallRecord,
): string {
  return text(
    `${callText(NOUNS[asked.kind] ?? asked.kind, asked.name, within)} is not in the recording.`,
    indent(`+ ${previewOf(asked)}`),
    next
      ? [`The recording goes on with ${nameOf(next)}:`, indent(`- ${previewOf(next)}`)]
      : "The recording has no more calls.",
  );
}

/** `instead` is the later call that the code made first. */
export function unmadeText(unmade: CallRecord, instead?: CallRecord): string {
  return text(
    `${nameOf(unmade)} is in the recording, but was not made${
      instead ? ` before ${nameOf(instead)}` : ""
    }.`,
    indent(`- ${previewOf(unmade)}`),
  );
}

export function previewOf({ kind, name, given, request }: CallRequest): string {
  const last = request?.messages.at(-1);
  if (!last) {
    return kind === "tool"
      ? formatToolCall({ name, arguments: textOf(given ?? {}) }, 400)
      : clip(spacedJson(given ?? null), 400);
  }
  const results = last.parts.flatMap((part) => part.type === "tool_result" ? part.result : []);
  return clip(withSpeaker(last, messageText(last) || results.join(" ")), 400);
}

function text(headline: string, ...details: Lines[]): string {
  return lines(`First divergence: ${headline}`, details).join("\n");
}
