// Fills in what a sender did not record. Each prompt repeats the conversation so far, so it often
// holds the missing answers and tool results.
import type { Message } from "../../messages/messages.ts";
import { spanUsage } from "../../reading/fields.ts";
import { compare } from "../../text/compact.ts";
import { parseIfJson, stringifyJson } from "../../text/json.ts";
import { partsOf } from "../../wire/call.ts";
import type { CallRequest } from "./call_request.ts";
import { type CallRecord, recorded } from "./call_record.ts";

/** Completes the records of a recording in place, and puts them in the order of time. */
export function fillGaps(records: CallRecord[]): void {
  const byTime = (a: CallRecord, b: CallRecord): number => compare(a.time, b.time);
  addAnsweredCalls(records.sort(byTime));
  addShownAnswers(records);
  addShownResults(records);
  dropPartialToolLists(records.sort(byTime));
}

/** Some senders keep tools' results in a prompt, but not the calls. An earlier answer has those. */
function addAnsweredCalls(records: readonly CallRecord[]): void {
  const answers: Message[] = [];
  for (const { isOwn, request, reply, records: duplicates } of records) {
    if (isOwn || !request) continue;
    if (!request.messages.some((message) => partsOf(message, "tool_call").length > 0)) {
      const unused = [...answers];
      request.messages = request.messages.flatMap((message, at, all) => {
        const [result] = all[at - 1]?.role === "tool" ? [] : partsOf(message, "tool_result");
        const found = unused.findIndex((answer) =>
          result?.id && partsOf(answer, "tool_call").some(({ id }) => id === result.id)
        );
        return found < 0 ? [message] : [...unused.splice(found, 1), message];
      });
    }
    const parts = reply && reply === duplicates.find((duplicate) => duplicate.reply)?.reply
      ? partsOf(reply.choices[0], "tool_call")
      : [];
    if (parts.length > 0) answers.push({ role: "assistant", parts });
  }
}

/** Some senders lose a streamed answer. The prompt that goes on from it has it. */
function addShownAnswers(records: readonly CallRecord[]): void {
  for (const [at, record] of records.entries()) {
    const { request, error, call } = record;
    if (!request?.messages.length || error || record.records.some(({ reply }) => reply)) continue;
    const { length } = request.messages;
    const prompt = stringifyJson(request.messages);
    const rest = records.slice(at + 1).map((later) => later.request?.messages ?? []).find((
      messages,
    ) =>
      messages[length]?.role === "assistant" && stringifyJson(messages.slice(0, length)) === prompt
    )?.slice(length);
    if (!rest) continue;
    const end = rest.findIndex(({ role }) => role !== "assistant");
    const parts = rest.slice(0, end < 0 ? undefined : end).flatMap(({ parts }) => parts);
    const choices = [{ role: "assistant" as const, parts }];
    record.reply = { id: null, model: call.name, choices, usage: spanUsage(call.span) };
  }
}

/** A sender that leaves a tool which was called out of its list may have left out others. */
function dropPartialToolLists(records: readonly CallRecord[]): void {
  const isPartial = records.some(({ isOwn, request, reply }) =>
    !isOwn && reply && request!.tools.length > 0 && partsOf(reply.choices[0], "tool_call")
      .some((call) => !request!.tools.some(({ name }) => name === call.name))
  );
  for (const { isOwn, request } of isPartial ? records : []) {
    if (request && !isOwn) request.tools = [];
  }
}

/** Finds each tool's result in the prompts, and adds the tool calls that have no span. */
function addShownResults(records: CallRecord[]): void {
  const models = records.filter(({ request, records: [first] }, at) =>
    request && (first === records[at] || !first.request?.messages.length)
  ).sort((a, b) => compare(a.time, b.time));
  const tools = records.filter(({ kind }) => kind === "tool");
  const open: { model: CallRecord; id: string | null; name: string; given: unknown }[] = [];
  for (const model of models) {
    const { messages } = model.request!;
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    for (const shown of latest.flatMap((message) => partsOf(message, "tool_result"))) {
      const at = open.findIndex(({ id, name }) =>
        id && shown.id ? id === shown.id : name === shown.name
      );
      if (at < 0) continue;
      const [{ model: asker, id, name, given }] = open.splice(at, 1);
      const between = tools.filter((tool) =>
        tool.name === name && !tool.shown && tool.call.span.end >= asker.time &&
        tool.time <= model.call.span.end
      );
      const named = between.filter(({ callId }) => callId && callId === id);
      const tool = named.at(-1) ?? between.findLast((tool) => isSameJson(tool.given, given)) ??
        between.find((tool) => !tool.callId);
      if (tool) {
        for (const duplicate of tool.records) {
          Object.assign(duplicate, { shown, given: duplicate.given ?? given });
        }
      } else {
        const ask: CallRequest = {
          kind: "tool",
          name,
          callId: id ?? undefined,
          given,
          isOwn: false,
        };
        records.push(
          Object.assign(recorded(ask, asker.call, asker.call.span.end), { shown, isImplied: true }),
        );
      }
    }
    for (
      const { id, name, arguments: text } of model.reply
        ? partsOf(model.reply.choices[0], "tool_call")
        : []
    ) {
      open.push({ model, id, name, given: parseIfJson(text) });
    }
  }
}

function isSameJson(a: unknown, b: unknown): boolean {
  return stringifyJson(a) === stringifyJson(b);
}
