// Works out what one run of a graph added to its state. The final state also holds the run's input,
// and all that earlier runs of its thread left there.
import { NODESTEP } from "../conventions/nodestep.ts";
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import { messagesIn } from "../reading/question.ts";
import { fieldValue, type Value, valueAt } from "../reading/read_span.ts";
import { spanInput } from "../reading/span_content.ts";
import type { Span } from "../span/span.ts";
import {
  asRecord,
  isCutOff,
  isRecord,
  type JsonRecord,
  parseIfJson,
  stringifyJson,
} from "../text/json.ts";

/** How many of a run's last updates are read to learn which fields it wrote. */
const READ_UPDATES = 100;
/** A message is identified by this much of its text, which survives shortening. */
const MESSAGE_HEAD = 60;

/**
 * Functions that load the nodes' spans. Most runs record their own result, and then none is called.
 */
type Nodes = readonly (() => Span)[];

/** What one run of a graph added to its state. */
export interface Product {
  state: JsonRecord;
  /** Whether this run wrote a field other than its conversation. It may read the run's updates. */
  wrote(key: string): boolean;
  /** The last message of the assistant or of a tool, if this run added it. */
  message?: Message;
}

/** `null` when neither the final state nor an update can be read. `nodes` are in start order. */
export function productOf(run: Span, nodes: Nodes): Product | null {
  const final = fieldValue(run, "output");
  const initial = valueAt(run, NODESTEP.before) ?? firstState(nodes) ??
    valueAt(run, NODESTEP.input);
  let parsed: { state: JsonRecord | undefined } | undefined;
  const initialState = (): JsonRecord | undefined => (parsed ??= { state: stateIn(initial) }).state;
  const after = stateIn(final) ?? lastUpdate(nodes);
  if (!after) return null;

  const message = lastMessageIfNew(messagesIn(after), initial?.text ?? "") ??
    newMessage(messagesIn(initialState()), messagesIn(after));
  let written: Set<string> | null | undefined;
  const wrote = (key: string): boolean => {
    const value = after[key];
    if (value === null || (key === "messages" && messagesIn(after).every(readMessage))) {
      return false;
    }
    const before = initialState() ?? {};
    const isComparable = initialState() && !initial?.shortened && !final?.shortened;
    // OpenInference records an object that holds one text as that text, without its key.
    const differs = stringifyJson(value) !== stringifyJson(before[key]) && value !== initial?.text;
    if (differs && isComparable) return true;
    // The same question may get the same answer again, and a shortened state differs by its cuts.
    if (written === undefined) written = writtenFields(nodes, before, after);
    return written?.has(key) ?? differs;
  };
  return { state: after, wrote, message };
}

function firstState([first]: Nodes): Value | null {
  const input = first && (valueAt(first(), NODESTEP.shared) ?? spanInput(first()));
  return input && "text" in input ? input : null;
}

/** A state that is no object is given the field that it would have in one. */
function stateIn(value: Value | null): JsonRecord | undefined {
  const state = value ? parseIfJson(value.text) : undefined;
  if (state === undefined || isCutOff(state)) return undefined;
  if (isRecord(state)) return state;
  return Array.isArray(state) && readMessage(state[0]) ? { messages: state } : { output: state };
}

function updateOf(node: Span): JsonRecord | undefined {
  const update = parseIfJson(fieldValue(node, "output")?.text ?? "");
  if (!isRecord(update)) return undefined;
  return "goto" in update ? asRecord(update.update) : update;
}

function lastUpdate(nodes: Nodes): JsonRecord | undefined {
  const update = nodes.length > 0 ? updateOf(nodes.at(-1)!()) : undefined;
  return update && Object.keys(update).length > 0 ? update : undefined;
}

/** `null` when no update was recorded. */
function writtenFields(
  nodes: Nodes,
  before: JsonRecord,
  after: JsonRecord,
): Set<string> | null {
  const updates = nodes.slice(-READ_UPDATES).map((read) => {
    const node = read();
    const text = fieldValue(node, "output")?.text;
    const key = Object.keys(after).find((key) => after[key] === text);
    return key === undefined ? updateOf(node) : { [key]: text };
  }).filter(isRecord);
  if (updates.length === 0) return null;
  const known = Object.keys(before);
  return new Set(updates.flatMap((update) => {
    // A node that returns the whole state, as a child graph does, wrote only what it changed.
    const isEcho = known.length > 1 && known.every((key) => key in update);
    return Object.keys(update).filter((key) =>
      !isEcho || stringifyJson(update[key]) !== stringifyJson(before[key])
    );
  }));
}

/**
 * Returns the last message if its id is new. That is the usual case, and needs no parsing of the
 * thread's history.
 */
function lastMessageIfNew(after: unknown[], before: string): Message | undefined {
  const last = after.length > 0 ? readMessage(after.at(-1)) : null;
  const isReply = last?.role === "assistant" || last?.role === "tool";
  // JSON could have escaped any other character.
  return isReply && /^[\w-]+$/.test(last.id ?? "") && !before.includes(last.id!) ? last : undefined;
}

function newMessage(before: unknown[], after: unknown[]): Message | undefined {
  const [old, all] = [before, after].map((list) => list.flatMap((item) => readMessage(item) ?? []));
  const at = all.findLastIndex(({ role }) => role === "assistant" || role === "tool");
  if (at < 0) return undefined;
  const name = nameOf(all[at]);
  const earlier = old.findLastIndex((message) => nameOf(message) === name);
  if (earlier < 0) return all[at];
  if (all[at].id) return undefined;
  // Without ids, a message that equals an old one is new if there are now more of them, or if fewer
  // messages follow it.
  const count = (list: Message[]): number => list.filter((one) => nameOf(one) === name).length;
  return count(all) > count(old) || all.length - at < old.length - earlier ? all[at] : undefined;
}

function nameOf(message: Message): string {
  const calls = message.parts.flatMap((part) => "id" in part ? part.id : []);
  return `${message.id} ${message.role} ${calls} ${messageText(message).slice(0, MESSAGE_HEAD)}`;
}
