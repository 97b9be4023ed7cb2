import { type Attributes, type Context } from "@opentelemetry/api";
import { ATTR, CANCELLED_EVENT } from "../attributes.ts";
import { readRunConfig, type RunConfig } from "../context/run_config.ts";
import {
  controlFlow,
  handedOverCommand,
  type Interrupt,
  interruptsOf,
  isAbortOf,
  isWrongReturnType,
} from "../control_flow.ts";
import type { Observer } from "../observe/observe.ts";
import { SpanRecorder } from "../span_recorder.ts";
import type { OpenCall } from "../scope.ts";
import { encodeJson } from "../values/encode.ts";
import { nodeUpdate } from "../values/langchain_shapes.ts";
import { INTERRUPT_EVENT, type OpenNode, type Run, type Status } from "./run.ts";

/** One attempt at one task of a node. */
export interface NodeStart {
  name: string;
  input: unknown;
  /** The task's config. A retry repeats its step number and its task id. */
  config?: RunConfig;
  hasTimeout?: boolean;
  /** Whether the result comes from LangGraph's cache, so that the node does not run. */
  cached?: true;
}

const UNFINISHED_NODE = "the run failed before this node finished";
const UNFINISHED_CALL = "the call raised an error before it returned a result";
const TIMED_OUT = "NodeTimeoutError: the node ran past its timeout";
const PAYLOAD = "nodestep.interrupt.payload";

/** The key that an interrupt had in the subgraph that raised it. */
const innerKeys = new WeakMap<Interrupt, string>();

/** A node's span. It covers the node's function, and the validation and routing that follow. */
export class NodeSpan implements Observer, OpenNode {
  readonly context: Context;
  readonly #run: Run;
  readonly #recorder: SpanRecorder;
  readonly #name: string;
  readonly #taskId: string;
  readonly #signal: AbortSignal | undefined;
  readonly #hasTimeout: boolean;
  readonly #openCalls = new Set<OpenCall>();
  readonly #taskErrors = new Map<unknown, unknown>();
  #update: { value: unknown } | undefined;

  constructor(run: Run, { name, input, config, hasTimeout = false, cached }: NodeStart) {
    const engineTask = config?.configurable?.__pregel_task_id;
    const { step, taskId } = run.place(name, config?.metadata?.langgraph_step, engineTask);
    const attributes = {
      [ATTR.graphName]: run.graphName,
      [ATTR.mermaidId]: run.diagram?.ids.get(name),
    };
    const functionReturned = (value: unknown): void => void (this.#update = { value });
    const node = {
      attributes,
      openCalls: this.#openCalls,
      functionReturned,
      signal: config?.signal,
      taskErrors: this.#taskErrors,
    };
    const scope = { ...run.recorder.scope, node };
    this.#run = run;
    this.#name = name;
    this.#taskId = taskId;
    this.#signal = config?.signal;
    this.#hasTimeout = hasTimeout;
    this.#recorder = new SpanRecorder(scope, `nodestep.node ${name}`, {
      "nodestep.node.name": name,
      "nodestep.step": step,
      "nodestep.task_id": taskId,
      [ATTR.threadId]: run.threadId,
      [ATTR.cached]: cached,
      ...attributes,
    }, readRunConfig(config));
    this.context = this.#recorder.context;
    if (this.#recorder.capturing) this.#recordStateBefore(input);
    run.openNodes.add(this);
  }

  returned(value: unknown): void {
    this.#complete(this.#update ? this.#update.value : value);
  }

  threw(error: unknown): void {
    if (!this.#run.openNodes.has(this)) return;
    const flow = controlFlow(error);
    if (flow === "handover") return this.#complete(handedOverCommand(error));
    if (flow === "drain") return this.abandon("cancelled");
    if (flow === "interrupt") return this.#pause(interruptsOf(error));

    const otherFailed = (this.#run.failedTask ?? this.#taskId) !== this.#taskId;
    this.#run.failedTask ??= this.#taskId;
    if (isAbortOf(this.#signal, error)) {
      this.#cutShort(this.#hasTimeout && !otherFailed ? TIMED_OUT : UNFINISHED_NODE);
    } else if (!this.#update) this.#recorder.fail(error);
    else if (isWrongReturnType(error)) this.#recorder.failWith(UNFINISHED_NODE);
    else return this.#complete(this.#update.value);
    this.#end("failed");
  }

  abandon(status: Status): void {
    if (status === "cancelled") this.#recorder.event(CANCELLED_EVENT);
    if (status === "failed") this.#cutShort(UNFINISHED_NODE);
    this.#end(status);
  }

  /** LangGraph aborts a node whose `task()` throws, before the error can reach the node's code. */
  #cutShort(message: string): void {
    if (this.#taskErrors.size === 0) this.#recorder.failWith(message);
    else this.#recorder.fail(this.#taskErrors.values().next().value);
  }

  /**
   * Records the whole state, although a `Send` or an input schema may give the node only part of
   * it.
   */
  #recordStateBefore(input: unknown): void {
    const { state } = this.#run;
    if (!isRecord(state)) return this.#recorder.setJson(ATTR.stateBefore, input);
    const seen = isRecord(input) ? { ...state, ...input } : input;
    this.#recorder.setJson(ATTR.stateBefore, seen);
    if (isRecord(seen) && Object.keys(seen).every((key) => Object.is(seen[key], state[key]))) {
      return;
    }
    this.#recorder.setJson("nodestep.state.shared", state);
  }

  #complete(update: unknown): void {
    if (this.#recorder.capturing) this.#recorder.setJson("nodestep.update", nodeUpdate(update));
    this.#end("completed");
  }

  #pause(interrupts: Interrupt[]): void {
    for (const interrupt of interrupts) {
      const event = this.#interruptEvent(interrupt);
      this.#recorder.event(INTERRUPT_EVENT, event);
      this.#run.interrupts.push(event);
      this.#run.questions?.push(interrupt);
    }
    this.#end("paused");
  }

  #interruptEvent(interrupt: Interrupt): Attributes {
    const id = interrupt.id ?? "";
    const innerKey = innerKeys.get(interrupt);
    const key = innerKey ? `${this.#taskId}/${innerKey}` : `${this.#taskId}:${id}`;
    innerKeys.set(interrupt, key);
    const payload = this.#recorder.capturing
      ? encodeJson(interrupt.value, PAYLOAD, this.#recorder.scope.capture)
      : undefined;
    return {
      "nodestep.interrupt.key": key,
      "nodestep.interrupt.id": id,
      "nodestep.interrupt.node": this.#name,
      "nodestep.interrupt.task_id": this.#taskId,
      ...payload && { [PAYLOAD]: payload.text },
      ...payload?.partial && { [ATTR.truncated]: [PAYLOAD] },
    };
  }

  #end(status: Status): void {
    for (const call of this.#openCalls) {
      if (status === "completed" || status === "failed") call.failWith(UNFINISHED_CALL);
      call.end();
    }
    this.#openCalls.clear();
    this.#update = undefined;
    this.#run.openNodes.delete(this);
    this.#recorder.end();
  }
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return value != null && Object.getPrototypeOf(value) === Object.prototype;
}
