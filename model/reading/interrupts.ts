// What a pause asks, and what it is answered with, in words.
import type { Interrupt } from "../conventions/nodestep.ts";
import { formatToolCall } from "../messages/messages.ts";
import { respaceJson, shortId, spacedJson } from "../text/format.ts";
import { asArray, asRecord, asString, isRecord, parseIfJson, textOf } from "../text/json.ts";

const QUESTION_KEYS = ["question", "message", "prompt"];
const LONGEST_CALL = 20_000;
const LANG_GRAPH_ID = /^[0-9a-f]{32}$/;

/** The questions of one interrupt, or the answers to them in the same order. */
export interface Keyed {
  /** What ties answers to their interrupt. An answer may come without it. */
  key: string | null;
  texts: string[];
}

/** Words a tool call as a question, such as `Approve transfer(amount: 500)`. */
export function approvalOf(name: string, given: unknown): string {
  return `Approve ${formatToolCall({ name, arguments: textOf(given ?? {}) }, LONGEST_CALL)}`;
}

/** The tool calls that an interrupt's payload wants approved, if that is what it asks. */
export function approvalsIn(payload: string): string[] {
  const asked = parseIfJson(payload);
  const { kind, actionRequests, action_requests } = asRecord(asked);
  // nodestep's own, LangChain's approval middleware, or LangGraph's `HumanInterrupt`.
  const requests = kind === "tool_interrupt" ? [asked] : asArray(
    actionRequests ?? action_requests ??
      [asked].flat().map((item) => asRecord(item).action_request),
  );
  const approvals = requests.map(asRecord).flatMap((request) => {
    const name = asString(request.tool_name ?? request.name ?? request.action);
    return name ? approvalOf(name, request.arguments ?? request.args) : [];
  });
  return approvals.length === requests.length ? approvals : [];
}

/** What an interrupt asks: the tool calls that it wants approved, its words, or else its JSON. */
export function questionsOf({ id, key, payload }: Interrupt): Keyed {
  const approvals = approvalsIn(payload ?? "");
  return {
    key: id !== null && LANG_GRAPH_ID.test(id) ? shortId(id) : key,
    texts: approvals.length > 0 ? approvals : [questionText(payload)],
  };
}

function questionText(payload: string | null): string {
  if (!payload) return "A question that was not recorded";
  const asked = parseIfJson(payload);
  const fields = asRecord(asked);
  const key = QUESTION_KEYS.find((key) => asString(fields[key]));
  if (!key) return asString(asked) || respaceJson(payload);
  const { [key]: words, ...rest } = fields;
  return Object.keys(rest).length === 0 ? `${words}` : `${words} ${spacedJson(rest)}`;
}

/**
 * The answers in the JSON that a run was resumed with. That is one answer, which may be an object,
 * or an object from interrupt to answer. Only the form of its keys tells which.
 *
 * @example
 * answersIn('{"rejected": true}'); // [{ key: null, texts: ["rejected: true"] }]
 * answersIn('{"act:call_1": true}'); // [{ key: "act:call_1", texts: ["true"] }]
 */
export function answersIn(json: string): Keyed[] {
  if (json === "") return [];
  const answer = parseIfJson(json);
  const entries = Object.entries(asRecord(answer));
  const isKeyed = entries.length > 0 &&
    entries.every(([key]) => LANG_GRAPH_ID.test(key) || key.includes(":"));
  if (!isKeyed) return [{ key: null, texts: decisionsIn(answer) ?? [fieldsText(answer)] }];
  return entries.map(([key, value]) => ({
    key: LANG_GRAPH_ID.test(key) ? shortId(key) : key,
    texts: decisionsIn(value) ?? [valueText(value)],
  }));
}

/** LangChain's approval middleware is given one decision for each tool call. */
function decisionsIn(answer: unknown): string[] | undefined {
  const { decisions, ...rest } = asRecord(answer);
  const list = asArray(decisions).map(asRecord);
  const isPlain = Object.keys(rest).length === 0 && list.every(({ type }) => asString(type));
  if (list.length === 0 || !isPlain) return undefined;
  return list.map(({ type, ...details }) =>
    Object.keys(details).length === 0 ? `${type}` : `${type} (${fieldsText(details)})`
  );
}

function fieldsText(value: unknown): string {
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.map(([key, field]) => `${key}: ${valueText(field)}`).join(", ") ||
    valueText(value);
}

function valueText(value: unknown): string {
  return asString(value) ?? spacedJson(value);
}

/** Answers on one line: alone for one interrupt, and else after their keys. */
export function answersText(answers: readonly Keyed[]): string {
  return answers.map(({ key, texts }) => (answers.length > 1 ? `${key}: ` : "") + texts.join(", "))
    .join(", ");
}

export interface Exchange {
  question: string;
  answer: string;
}

/** Pairs each answer with its question. The result is empty unless every pair is certain. */
export function pairAnswers(questions: readonly Keyed[], answers: readonly Keyed[]): Exchange[] {
  const exchanges: Exchange[] = [];
  for (const { key, texts } of answers) {
    const [asked, rival] = questions.filter((question) => key === null || question.key === key);
    if (rival || asked?.texts.length !== texts.length) return [];
    exchanges.push(...texts.map((answer, at) => ({ question: asked.texts[at], answer })));
  }
  return exchanges;
}
