// Converts LangChain's and LangGraph's values to the shapes that nodestep, a Python graph library,
// records. They are recognised by their fields, so any copy or version of those packages works.

/** The fields of a LangChain message that are recorded. */
export interface Message {
  type: string;
  id?: string;
  content: string | Record<string, unknown>[];
  name?: string;
  role?: string;
  status?: string;
  tool_call_id?: string;
  tool_calls?: { id?: string; name: string; args: unknown }[];
  invalid_tool_calls?: { id?: string; name?: string; args?: string; error?: string }[];
  usage_metadata?: { input_tokens?: number; output_tokens?: number };
  response_metadata?: Record<string, unknown>;
  additional_kwargs?: Record<string, unknown>;
}

/** The fields of LangGraph's `Command`, `Send` and `Overwrite`. */
export interface Directive {
  lg_name: string;
  update?: unknown;
  resume?: unknown;
  goto?: unknown;
  graph?: string;
  node?: string;
  args?: unknown;
  value?: unknown;
}

/** LangGraph's names for where a run begins and ends. */
export const START = "__start__";
export const END = "__end__";

/** Whether a value is an instance of one of LangChain's message classes. */
export function isMessage(value: unknown): value is Message {
  return typeof (value as { _getType?: unknown } | null)?._getType === "function";
}

/** Whether a value is a LangGraph `Command`. */
export function isCommand(value: unknown): value is Directive {
  return (value as Directive | null)?.lg_name === "Command";
}

/** Whether a value is a message that cannot change while its `id` and `content` stay the same. */
export function isUnchanging(value: object): value is Message {
  return isMessage(value) && typeof value.content === "string" && !value.tool_calls?.length;
}

/** Why a model stopped, under the names that providers use. */
export function finishReason({ response_metadata: meta }: Message): string | undefined {
  const reason = meta?.finish_reason ?? meta?.stop_reason ?? meta?.finishReason ??
    meta?.stopReason ?? meta?.done_reason;
  return typeof reason === "string" ? reason : undefined;
}

/** A message's tool calls, those with unreadable arguments included. */
export function toolCalls(
  message: Message,
): { id: string | null; name?: string; arguments: unknown; arguments_error: string | null }[] {
  return [...message.tool_calls ?? [], ...message.invalid_tool_calls ?? []].map((call) => ({
    id: call.id ?? null,
    name: call.name,
    arguments: call.args,
    arguments_error: (call as { error?: string }).error ?? null,
  }));
}

/** A message, command or send in nodestep's shape; any other value as it is. */
export function nodestepShape(value: object): unknown {
  if (isMessage(value)) return messageShape(value);
  const directive = value as Directive;
  switch (directive.lg_name) {
    case "Command":
      return { update: updateShape(directive.update), goto: gotoShape(directive.goto) };
    case "Send":
      return { node: { name: directive.node }, payload: directive.args ?? null };
    case "Overwrite":
      return { value: directive.value };
    default:
      return value;
  }
}

function messageShape(message: Message): unknown {
  const { id = null, content, type, name, usage_metadata: usage } = message;
  switch (type) {
    case "remove":
      return { id };
    case "ai":
      return {
        id,
        content: content.length > 0 ? content : null,
        type,
        name,
        refusal: message.additional_kwargs?.refusal ?? null,
        tool_calls: toolCalls(message),
        finish_reason: finishReason(message) ?? null,
        usage: usage
          ? { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens }
          : null,
      };
    case "tool":
      return {
        id,
        content,
        type,
        name: name ?? null,
        tool_call_id: message.tool_call_id,
        arguments: null,
        status: message.status === "error" ? "error" : undefined,
      };
    default:
      return { id, content, type, name, role: message.role };
  }
}

function updateShape(update: unknown): unknown {
  const isPairs = Array.isArray(update) && update.every((pair) => Array.isArray(pair));
  return isPairs ? Object.fromEntries(update) : update ?? null;
}

function gotoShape(goto: unknown): unknown {
  const targets = [goto ?? []].flat().map((target) =>
    target === END ? "END" : typeof target === "string" ? { name: target } : target
  );
  return targets.length > 1 ? targets : targets[0] ?? null;
}

/**
 * What a node returned. The nodes of `createAgent` return lists of commands; those that write
 * different fields read better as the one update that they amount to.
 */
export function nodeUpdate(result: unknown): unknown {
  if (!Array.isArray(result) || !result.some(isCommand)) return result;
  const fields = result.flatMap((item) =>
    Object.entries((isCommand(item) ? updateShape(item.update) : item) ?? {})
  );
  const update = Object.fromEntries(fields);
  if (Object.keys(update).length < fields.length) return result;
  const goto = gotoShape(result.flatMap((item) => isCommand(item) ? item.goto ?? [] : []));
  return goto === null ? update : { update, goto };
}

/**
 * The run's input with its messages as they entered the state. There they have ids, by which the
 * viewer tells an edited question from a new one. Undefined if no message was found there.
 */
export function inputWithIds(input: unknown, state: unknown): unknown {
  if (Object(input) !== input || Array.isArray(input) || isCommand(input)) return undefined;
  let result: Record<string, unknown> | undefined;
  for (const [key, given] of Object.entries(input as object)) {
    const stored = (state as Record<string, unknown> | undefined)?.[key];
    if (!Array.isArray(stored) || !isMessage(stored.at(-1))) continue;
    const items: unknown[] = Array.isArray(given) ? given.slice() : [given];
    for (let i = items.length - 1, j = stored.length - 1; i >= 0 && j >= 0; i--) {
      if (becameMessage(items[i], stored[j])) items[i] = stored[j--];
    }
    result = { ...result ?? input as object, [key]: items };
  }
  return result;
}

function becameMessage(given: unknown, stored: Message | undefined): boolean {
  if (given === stored) return true;
  const { id, content = Array.isArray(given) ? given[1] : given } = Object(given) as Message;
  if (id != null) return id === stored?.id;
  return typeof content === "string"
    ? content === stored?.content
    : Array.isArray(content) && content.length === stored?.content.length;
}
