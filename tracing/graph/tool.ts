import { recordValue } from "../agents/values.ts";
import { ATTR } from "../attributes.ts";
import { isMessage } from "../langchain/shapes.ts";
import type { Scope } from "../scope.ts";
import { CallSpan } from "./call.ts";

/** What is known of a tool call when it starts. */
export interface ToolStart {
  name: string;
  callId?: string;
  args: unknown;
  /** Whether the tool returns `[content, artifact]`. */
  hasArtifact: boolean;
}

/** A LangChain tool call: nodestep's span in a graph, and NOOA's under an agent's method. */
export class ToolSpan extends CallSpan {
  readonly #hasArtifact: boolean;

  constructor(scope: Scope, { name, callId, args, hasArtifact }: ToolStart) {
    super(
      scope,
      scope.node ? `execute_tool ${name}` : `tool_execution.${name}`,
      scope.node
        ? {
          [ATTR.operation]: "execute_tool",
          "gen_ai.tool.name": name,
          "gen_ai.tool.call.id": callId,
          "gen_ai.tool.type": "function",
        }
        : { [ATTR.kind]: "TOOL", [ATTR.toolName]: name, [ATTR.toolCallId]: callId },
    );
    this.#hasArtifact = hasArtifact;
    const named = Object(args) === args ? args : { input: args };
    if (scope.node) this.recording.setJson("gen_ai.tool.call.arguments", named);
    else recordValue(this.recording, "input", named);
  }

  returned(value: unknown): void {
    const [content, artifact] = this.#hasArtifact && Array.isArray(value) ? value : [value];
    const result = isMessage(content) ? content.content : content ?? null;
    if (isMessage(content) && content.status === "error") {
      this.recording.fail({ name: "ToolError", message: content.content });
    }
    if (this.recording.scope.node) {
      this.recording.setJson("gen_ai.tool.call.result", { result, artifact });
    } else recordValue(this.recording, "output", result);
    this.end();
  }
}
