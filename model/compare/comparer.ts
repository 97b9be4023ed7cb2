import { unwrapResult } from "../conventions/nodestep.ts";
import { type Diff, diffJson } from "../diff/diff.ts";
import type { Message } from "../messages/messages.ts";
import { fieldKey } from "../reading/fields.ts";
import { spanStatus } from "../reading/read_span.ts";
import type { Call } from "./calls.ts";
import { type Aspect, type Content, contentOf, INPUT_ASPECT, requestedModel } from "./content.ts";
import type { History } from "./history.ts";
import { type Noise, placeOfAspect } from "./noise.ts";
import { plainForm } from "./plain_form.ts";
import { type Ignored, reconcile } from "./reconcile.ts";

/** Why two values in which no difference was found may still differ. */
export type Doubt = "shortened" | "masked" | "unrecorded" | "unlike";

/** What comparing one aspect of two calls found. */
export interface Finding {
  differs: boolean;
  doubt: Doubt | null;
  ignored: Ignored[];
}

/** The two values in the form in which they are compared, where both were recorded. */
export interface Forms {
  a: unknown;
  b: unknown;
  shortened: [a: boolean, b: boolean];
  isConversation: boolean;
  diff(): Diff;
}

const SAME: Finding = { differs: false, doubt: null, ignored: [] };
const DIFFERENT: Finding = { ...SAME, differs: true };

/** Compares the calls of two runs. Its methods read spans, so call them inside a `ValueReader`. */
export class CallComparer {
  readonly #noises: readonly Noise[];
  /** For each run, whether it records what its tools are given or give back. */
  readonly #recordsTools: boolean[];

  constructor(runs: readonly (readonly Call[])[], noises: readonly Noise[]) {
    this.#noises = noises;
    this.#recordsTools = runs.map((calls) =>
      calls.some(({ type, span }) =>
        type === "tool" && (fieldKey(span, "input") ?? fieldKey(span, "output"))
      )
    );
  }

  /** Compares all of an aspect. */
  examine(a: Call, b: Call, aspect: Aspect): Finding & { forms?: Forms } {
    return this.#compare([a, b], [contentOf(a, aspect), contentOf(b, aspect)], aspect);
  }

  /**
   * Compares only what is new in an aspect, and skips the history that it repeats from earlier
   * calls. Before the runs diverge, it skips only history that was found to be the same.
   */
  examineNew(
    calls: [Call, Call],
    aspect: Aspect,
    histories: readonly History[],
    hasDiverged: boolean,
  ): Finding {
    if (aspect !== "prompt" && aspect !== "state") return this.examine(...calls, aspect);
    if (aspect === "state" && hasDiverged) return SAME;
    const abridged = calls.map((call, side) => histories[side].abridge(call));
    const contents = abridged.map(({ call }) => contentOf(call, aspect));
    const [inA, inB] = abridged.map(({ skipped }) => skipped());
    if (hasDiverged ? !inA !== !inB : inA !== inB) {
      for (const history of histories) history.forget();
      return this.examineNew(calls, aspect, histories, hasDiverged);
    }
    const repeated = contents.some((content) => content?.shortened) ? 0 : Math.min(
      ...contents.map((content, side) => histories[side].countRepeated(content?.messages)),
    );
    const isPrompt = aspect === "prompt";
    const comparedRoles = {
      system: !isPrompt ||
        contents.some((content, side) =>
          histories[side].hasNewInstructions(calls[side], content?.messages)
        ),
      // Tool results are otherwise compared in the tools' own rows.
      tool: !this.#recordsTools.every(Boolean),
    };
    const newParts = contents.map((content) =>
      hasDiverged
        ? latestTurn(content, comparedRoles)
        : withMessages(content, (_, index) => index >= repeated)
    );
    const finding = this.#compare(calls, newParts, aspect);
    if (isPrompt && finding.forms && finding.doubt === null) {
      contents.forEach((content, side) =>
        histories[side].noteInstructions(calls[side], content?.messages)
      );
    }
    if (!hasDiverged && (finding.differs || !finding.forms)) return finding;
    for (const [side, content] of contents.entries()) {
      abridged[side].remember();
      if (isPrompt) {
        histories[side].messages = finding.doubt === "shortened" ? [] : content?.messages ?? [];
      }
    }
    return finding;
  }

  #compare(
    calls: [Call, Call],
    [left, right]: (Content | null)[],
    aspect: Aspect,
  ): Finding & { forms?: Forms } {
    const [{ type }] = calls;
    if (!left || !right) return this.#compareAbsent(calls, [left, right], aspect);
    if (!left.messages !== !right.messages) return { ...SAME, doubt: "unlike" };
    // Only some SDKs wrap a tool's result.
    const unwraps = type === "tool" && aspect === "result" && !isOfOneSdk(calls);
    const [a, own] = [left, right].map((content) =>
      plainForm(
        unwraps ? { ...content, value: unwrapResult(content.value) } : content,
        aspect === "arguments",
      )
    );
    const { value: b, ignored } = reconcile(a, own, this.#noises, placeOfAspect(aspect, type));
    const diff = (): Diff =>
      diffJson(a, b, { beforeShortened: left.shortened, afterShortened: right.shortened });
    const isShortened = left.shortened || right.shortened;
    const differs = a !== b && (!isShortened || diff().changes.length > 0);
    const forms: Forms = {
      a,
      b,
      shortened: [left.shortened, right.shortened],
      isConversation: !!left.messages,
      diff,
    };
    if (differs && aspect === "model") return { ...compareModels(calls), forms };
    // SDKs spell settings too differently to compare.
    if (differs && aspect === "settings" && !isOfOneSdk(calls)) {
      return { ...SAME, doubt: "unlike", forms };
    }
    const doubt = isShortened ? "shortened" : left.masked || right.masked ? "masked" : null;
    return { differs, doubt, ignored, forms };
  }

  /**
   * Compares an aspect that one call or both lack. That is a difference only if the sender would
   * have recorded a value.
   */
  #compareAbsent(calls: [Call, Call], contents: (Content | null)[], aspect: Aspect): Finding {
    if (aspect === "error") return contents.some(Boolean) ? DIFFERENT : SAME;
    const [{ type }] = calls;
    if (aspect !== "result" && aspect !== INPUT_ASPECT[type]) return SAME;
    const lacking = [0, 1].filter((side) => !contents[side]);
    // A call that did not complete has no result, and its error or status tells that.
    if (
      aspect === "result" && lacking.every((side) => spanStatus(calls[side].span) !== "completed")
    ) return SAME;
    const isKnownEmpty = (side: number): boolean =>
      type === "tool"
        ? this.#recordsTools[side] && (aspect === "result" || isOfOneSdk(calls))
        : aspect === "result" && type !== "model" && isOfOneSdk(calls) &&
          contentOf(calls[side], INPUT_ASPECT[type]) !== null;
    if (lacking.every(isKnownEmpty)) return lacking.length === 1 ? DIFFERENT : SAME;
    // Many SDKs record nothing on a span that only wraps calls, and those calls are compared.
    const isWrapper = type !== "model" && type !== "tool" && calls[0].children.length > 0;
    return lacking.length === 2 && isWrapper ? SAME : { ...SAME, doubt: "unrecorded" };
  }
}

function isOfOneSdk([a, b]: [Call, Call]): boolean {
  return a.span.scope.name === b.span.scope.name;
}

/**
 * Compares the models of two calls. Most spans name the version that answered, but some name only
 * the model that was asked for.
 */
function compareModels(calls: [Call, Call]): Finding {
  const [a, b] = calls.map(({ span }) => requestedModel(span));
  if (a && b && a !== b) return DIFFERENT;
  if (calls[0].name === calls[1].name) return SAME;
  const [short, long] = calls.toSorted((x, y) => x.name.length - y.name.length);
  const mayBeVersion = a && b ? short.name === a : long.name.startsWith(`${short.name}-20`);
  if (!mayBeVersion) return DIFFERENT;
  if (spanStatus(short.span) !== "completed") return SAME;
  return a && b && fieldKey(short.span, "model") !== fieldKey(long.span, "model")
    ? { ...SAME, doubt: "unrecorded" }
    : DIFFERENT;
}

function withMessages(
  content: Content | null,
  keep: (message: Message, index: number) => boolean,
): Content | null {
  const messages = content?.messages?.filter(keep);
  return messages ? { ...content!, value: messages, messages } : content;
}

/** Of a conversation, the instructions and the messages since the last answer. */
function latestTurn(
  content: Content | null,
  keeps: { system: boolean; tool: boolean },
): Content | null {
  const answered = content?.messages?.findLastIndex(({ role }) => role === "assistant") ?? -1;
  return withMessages(
    content,
    ({ role }, index) =>
      role === "system" ? keeps.system : index > answered && (role !== "tool" || keeps.tool),
  );
}
