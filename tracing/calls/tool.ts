import { ATTR } from "../attributes.ts";
import type { Scope } from "../scope.ts";
import { isCommand, isMessage } from "../values/langchain_shapes.ts";
import { CallSpan, type CallStart, usesOpenInference } from "./call.ts";
import { recordResultTypes, recordValue } from "./value.ts";

/** What is known of a tool call when it starts. */
export interface ToolStart extends CallStart {
  name: string;
  callId?: string;
  args: unknown;
  /** Whether the tool returns `[content, artifact]`. */
  hasArtifact?: boolean;
  /** The call never reached a tool: there is none of its name, or its arguments are invalid. */
  isRefused?: boolean;
}

/** A tool call: a GenAI span, or NOOA's under an agent's method. */
export class ToolSpan extends CallSpan {
  readonly #hasArtifact: boolean;
  readonly #openInference: boolean;

  constructor(scope: Scope, start: ToolStart) {
    const { name, callId, args, hasArtifact = false, callee, config } = start;
    const openInference = usesOpenInference(scope);
    super(scope, {
      callee,
      config,
      ownName: name,
      name: openInference ? `tool_execution.${name}` : `execute_tool ${name}`,
      attributes: openInference
        ? { [ATTR.kind]: "TOOL", [ATTR.toolName]: name, [ATTR.toolCallId]: callId }
        : {
          [ATTR.operation]: "execute_tool",
          "gen_ai.tool.name": name,
          "gen_ai.tool.call.id": callId,
          "gen_ai.tool.type": "function",
        },
    });
    this.#hasArtifact = hasArtifact;
    this.#openInference = openInference;
    const named = Object(args) === args ? args : { input: args };
    if (openInference) recordValue(this.recorder, "input", named);
    else this.recorder.setJson("gen_ai.tool.call.arguments", named);
    this.intercept = scope.rerun?.tool({ ...start, describe: (on) => new ToolSpan(on, start) });
  }

  returned(value: unknown): void {
    const [content, artifact] = this.#hasArtifact && Array.isArray(value) ? value : [value];
    const result = isMessage(content) ? content.content : content ?? null;
    if (isMessage(content) && content.status === "error") {
      this.recorder.fail({ name: "ToolError", message: content.content });
    }
    // The command's JSON does not say which graph it is for.
    if (isCommand(content)) {
      this.recorder.set({
        [ATTR.resultForm]: content.graph ? ["command", "parent"] : ["command"],
      });
    }
    if (!isCommand(content)) recordResultTypes(this.recorder, result);
    if (this.#openInference) recordValue(this.recorder, "output", result);
    else this.recorder.setJson("gen_ai.tool.call.result", { result, artifact });
    this.end();
  }
}
