import { randomUUID } from "node:crypto";
import { ATTR } from "../attributes.ts";
import { recordValue } from "../calls/value.ts";
import { SpanRecorder } from "../span_recorder.ts";
import type { Scope } from "../scope.ts";
import { REDACTED } from "../secrets/mask.ts";
import { isSecretField, isSecretPair } from "../secrets/names.ts";
import { Tuple } from "../values/plain.ts";
import type { MethodSource } from "./method_source.ts";
import { WorkSpan } from "./work.ts";

/** One call of a method. */
export interface MethodCall {
  agent: string;
  name: string;
  source: MethodSource;
  docstring?: string;
  args: unknown[];
}

/** A method such as `setApiKey` names its last argument, and one such as `getToken` its result. */
const SETTER = /^[_#]?(?:set|with|use)[A-Z_]/;
const GETTER = /^[_#]?(?:get|fetch|load|read|create|generate|refresh|resolve)[A-Z_]/;

/**
 * The span of a method call. The names of the method and its parameters show which values are
 * secrets.
 */
export class MethodSpan extends WorkSpan {
  readonly #name: string;

  constructor(scope: Scope, { agent, name, source, docstring, args }: MethodCall) {
    const { parameters } = source;
    const call = { agent, name, callId: randomUUID() };
    const recorder = new SpanRecorder({ ...scope, method: call, inWork: true }, `method.${name}`, {
      [ATTR.kind]: "AGENT",
      [ATTR.plugin]: "method",
      [ATTR.agent]: agent,
      [ATTR.method]: name,
      [ATTR.callId]: call.callId,
      "agent.parent_call_id": scope.method?.callId,
      "agent.method_signature": parameters && `${name}(${parameters.join(", ")})`,
    });
    super(recorder, source);
    this.#name = name;
    if (docstring) recorder.setText("agent.docstring", docstring);
    const isSecret = (arg: unknown, i: number): boolean =>
      isSecretField(parameters?.[i] ?? "", arg) || isSecretPair(args[i - 1], arg) ||
      (i === args.length - 1 && SETTER.test(name) && isSecretField(name, arg));
    const shown = args.map((arg, i) =>
      scope.capture.maskSecrets && isSecret(arg, i) ? REDACTED : arg
    );
    recordValue(recorder, "input", { args: new Tuple(shown), kwargs: {} });
  }

  protected override recordOutput(value: unknown): void {
    const isSecret = this.recorder.scope.capture.maskSecrets && typeof value === "string" &&
      GETTER.test(this.#name) && isSecretField(this.#name, value);
    super.recordOutput(isSecret ? REDACTED : value);
  }
}
