// Google's Gemini API.
import { messageList, toCount } from "../conventions/values.ts";
import type { Part } from "../messages/message_parts.ts";
import type { Message } from "../messages/messages.ts";
import { asArray, asRecord, isRecord, type JsonRecord, parseJson, textOf } from "../text/json.ts";
import {
  type Delta,
  finishOf,
  nonEmpty,
  parseDataUrl,
  type Reply,
  type Settings,
  toChunks,
  type WireFormat,
} from "./call.ts";
import { readSettings, readTools } from "./settings.ts";

const PATH = /\/models\/([^/:]+):(?:generateContent|(streamGenerateContent))(?:\?|$)/;

const FINISH_REASONS: Record<string, string> = { length: "MAX_TOKENS", content_filter: "SAFETY" };

const STATUSES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

export const gemini: WireFormat = {
  name: "gemini",
  title: "Gemini",
  provider: "gemini",
  paths: PATH,
  path: (model, isStreamed) =>
    `/v1beta/models/${encodeURIComponent(model.replace(/^models\//, ""))}:${
      isStreamed ? "streamGenerateContent?alt=sse" : "generateContent"
    }`,
  isStreamed: (_, path) => PATH.exec(path)?.[2] !== undefined,

  readRequest(body, path) {
    const system = body.systemInstruction ?? body.system_instruction;
    const contents = [
      ...system ? [{ ...asRecord(system), role: "system" }] : [],
      ...asArray(body.contents).map((content) => ({ role: "user", ...asRecord(content) })),
    ];
    return {
      model: PATH.exec(path)?.[1] ?? null,
      messages: messageList(contents, "user") ?? [],
      settings: readSettings(body),
      tools: readTools(body.tools),
    };
  },

  writeRequest({ messages, settings, tools }) {
    const system = messages.filter(({ role }) => role === "system").flatMap(writeParts);
    const contents: { role: string; parts: JsonRecord[] }[] = [];
    for (const message of messages.filter(({ role }) => role !== "system")) {
      const role = message.role === "assistant" ? "model" : "user";
      // The results of parallel calls must share a turn.
      if (contents.at(-1)?.role === role) contents.at(-1)!.parts.push(...writeParts(message));
      else contents.push({ role, parts: writeParts(message) });
    }
    const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
      ...tool,
      parametersJsonSchema: parameters,
    }));
    return {
      systemInstruction: nonEmpty(system) && { parts: system },
      contents,
      tools: nonEmpty(functionDeclarations) && [{ functionDeclarations }],
      toolConfig: settings.tool_choice && writeChoice(settings.tool_choice),
      generationConfig: {
        temperature: settings.temperature,
        topP: settings.top_p,
        topK: settings.top_k,
        maxOutputTokens: settings.max_tokens,
        frequencyPenalty: settings.frequency_penalty,
        presencePenalty: settings.presence_penalty,
        seed: settings.seed,
        candidateCount: settings.n,
        stopSequences: settings.stop,
        responseMimeType: settings.schema && "application/json",
        responseJsonSchema: isRecord(settings.schema) ? settings.schema : undefined,
      },
    };
  },

  readReply({ responseId, modelVersion, candidates, usageMetadata }) {
    const { content, finishReason } = asRecord(asArray(candidates)[0]);
    const counts = asRecord(usageMetadata);
    const [said, thought] = [counts.candidatesTokenCount, counts.thoughtsTokenCount].map(toCount);
    return [...asArray(asRecord(content).parts).map(asRecord).map(readPart), {
      id: responseId,
      model: modelVersion,
      finishReason,
      usage: {
        inputTokens: counts.promptTokenCount,
        outputTokens: said === null ? thought : said + (thought ?? 0),
        cachedTokens: counts.cachedContentTokenCount,
        reasoningTokens: thought,
      },
    }];
  },

  writeReply,

  writeEvents(reply) {
    const { candidates, usageMetadata, ...head } = writeReply(reply);
    return candidates.flatMap(({ index, content: { role, parts }, finishReason }) => {
      const pieces = parts.flatMap((part) =>
        typeof part.text === "string" && part.text
          ? toChunks(part.text).map((text) => ({ ...part, text }))
          : part
      );
      return pieces.map((part, at) => {
        const candidate = { index, content: { role, parts: [part] } };
        return at < pieces.length - 1
          ? { ...head, candidates: [candidate] }
          : { ...head, candidates: [{ ...candidate, finishReason }], usageMetadata };
      });
    });
  },

  writeError: (code, message) => ({
    error: {
      code,
      message,
      status: STATUSES[code] ?? (code < 500 ? "INVALID_ARGUMENT" : "INTERNAL"),
    },
  }),

  replaceResults({ contents }, textOf) {
    for (const part of asArray(contents).flatMap((content) => asArray(asRecord(content).parts))) {
      const result = asRecord(asRecord(part).functionResponse);
      const text = result.name && textOf(result.id, result.name);
      if (typeof text === "string") result.response = writeResponse(text);
    }
  },
};

function readPart({ text, thought, functionCall }: JsonRecord): Delta {
  if (!isRecord(functionCall)) return thought ? { reasoning: text } : { text };
  const { id, name, args = {} } = functionCall;
  // Gemini never splits a call across events, so the object itself serves as its key.
  return { call: { key: functionCall, id, name, arguments: textOf(args) } };
}

interface Candidate {
  index: number;
  content: { role: string; parts: JsonRecord[] };
  finishReason: string;
}

function writeReply(
  { id, model, choices, usage }: Reply,
): JsonRecord & { candidates: Candidate[] } {
  const [input, output] = [usage?.inputTokens ?? 0, usage?.outputTokens ?? 0];
  return {
    responseId: id ?? undefined,
    modelVersion: model,
    candidates: choices.map((message, index) => ({
      index,
      content: {
        role: "model",
        parts: nonEmpty(
          message.parts.flatMap((part) =>
            part.type === "reasoning" ? { text: part.text, thought: true } : writePart(part)
          ),
        ) ?? [{ text: "" }],
      },
      finishReason: FINISH_REASONS[finishOf(message)] ?? "STOP",
    })),
    usageMetadata: usage
      ? {
        promptTokenCount: input,
        candidatesTokenCount: Math.max(0, output - (usage.reasoningTokens ?? 0)),
        thoughtsTokenCount: usage.reasoningTokens || undefined,
        cachedContentTokenCount: usage.cachedTokens || undefined,
        totalTokenCount: input + output,
      }
      : undefined,
  };
}

function writeChoice(choice: NonNullable<Settings["tool_choice"]>): JsonRecord {
  return {
    functionCallingConfig: typeof choice === "object"
      ? { mode: "ANY", allowedFunctionNames: [choice.name] }
      : { mode: choice === "required" ? "ANY" : choice.toUpperCase() },
  };
}

/** The API takes only an object as a tool's result. */
function writeResponse(text: string): JsonRecord {
  const value = parseJson(text);
  return isRecord(value) ? value : { output: text };
}

function writeParts({ parts }: Message): JsonRecord[] {
  return parts.flatMap(writePart);
}

function writePart(part: Part): JsonRecord[] {
  if (part.type === "tool_call") {
    const args = asRecord(parseJson(part.arguments));
    return [{ functionCall: { id: part.id ?? undefined, name: part.name, args } }];
  }
  if (part.type === "tool_result") {
    const response = writeResponse(part.result);
    return [{ functionResponse: { id: part.id ?? undefined, name: part.name, response } }];
  }
  if (!("url" in part)) return part.type === "text" ? [{ text: part.text }] : [];
  const inline = parseDataUrl(part.url);
  return inline
    ? [{ inlineData: { mimeType: inline.mediaType, data: inline.data } }]
    : [{ fileData: { mimeType: part.mediaType ?? undefined, fileUri: part.url } }];
}
