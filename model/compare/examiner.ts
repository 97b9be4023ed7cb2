import type { ValueReader } from "../span/value_reader.ts";
import { diffJson } from "../diff/diff.ts";
import { stringifyJson } from "../text/json.ts";
import type { Traits } from "./align.ts";
import type { Call } from "./calls.ts";
import { type Aspect, type Content, contentOf, GIVEN } from "./content.ts";
import { digest } from "./digest.ts";
import { Noise } from "./noise.ts";
import { parallelGroups } from "./pair_siblings.ts";
import { plainForm } from "./plain_form.ts";

/** One aspect of a call in its compared form. */
export type Form = Pick<Content, "value" | "shortened"> & { isConversation: boolean };

/** Reads the calls of two runs, and says what is alike in them. Its methods read spans. */
export class Examiner {
  readonly #noise: Noise;
  readonly #numbers = new Map<string, number>();
  readonly #traits = new Map<Call, Traits>();
  readonly #results = new Map<Call, number>();
  readonly #parallel = new Set<Call>();

  private constructor(noise: Noise) {
    this.#noise = noise;
  }

  static async read(
    a: readonly Call[],
    b: readonly Call[],
    reader: ValueReader,
  ): Promise<Examiner> {
    const examiner = new Examiner(await Noise.learn(a, b, reader));
    const calls = [...a, ...b];
    const tops = [a, b].map((run) => run.filter(({ parent }) => !parent));
    for (const siblings of [...tops, ...calls.map(({ children }) => children)]) {
      const groups = parallelGroups(siblings).filter(({ length }) => length > 1);
      for (const call of groups.flat()) examiner.#parallel.add(call);
    }
    // From the last call to the first, so that a call's children are read before it.
    await reader.map(
      calls.reverse(),
      (call) => examiner.#traits.set(call, examiner.#readTraits(call)),
    );
    return examiner;
  }

  traitsOf = (call: Call): Traits => this.#traits.get(call)!;

  isParallel(call: Call): boolean {
    return this.#parallel.has(call);
  }

  formOf(call: Call, aspect: Aspect): Form | null {
    const content = contentOf(call, aspect);
    return content && this.#plain(content, aspect);
  }

  /** What only one run recorded is no difference, but an error in only one of them is. */
  differs(a: Call, b: Call, aspect: Aspect): boolean {
    if (aspect === "model") return a.type === "model" && !isSameModel(a, b);
    // SDKs spell settings too differently to compare.
    if (aspect === "settings" && a.span.scope.name !== b.span.scope.name) return false;
    if (aspect === "result" && this.#results.has(a)) {
      if (this.#results.get(a) === this.#results.get(b)) return false;
    }
    if (aspect === "arguments" && this.traitsOf(a).given === this.traitsOf(b).given) return false;
    const left = contentOf(a, aspect);
    const right = contentOf(b, aspect);
    if (!left || !right) return aspect === "error" && left !== right;
    // A conversation and a raw value have no common form.
    if (!left.messages !== !right.messages) return false;
    return this.#contentDiffers(left, right, aspect);
  }

  /** Whether two calls differ in more than what earlier calls have handed on to them. */
  differsAnew(a: Call, b: Call, aspect: Aspect): boolean {
    if (aspect !== "prompt") return aspect !== "state" && this.differs(a, b, aspect);
    const [left, right] = [a, b].map((call) => {
      const content = contentOf(call, "prompt");
      const answered = content?.messages?.findLastIndex(({ role }) => role === "assistant") ?? -1;
      const messages = content?.messages?.filter(({ role }, index) =>
        role === "system" || (index > answered && role !== "tool")
      );
      return content && { ...content, ...messages && { value: messages, messages } };
    });
    return left !== null && right !== null && this.#contentDiffers(left, right, "prompt");
  }

  #contentDiffers(left: Content, right: Content, aspect: Aspect): boolean {
    const [a, b] = [left, right].map((content) => this.#plain(content, aspect));
    if (isEqual(a.value, b.value)) return false;
    return !(a.shortened || b.shortened) || diffForms(a, b).changes.length > 0;
  }

  #plain(content: Content, aspect: Aspect): Form {
    const value = plainForm(content, this.#noise, aspect === "arguments");
    return { value, shortened: content.shortened, isConversation: !!content.messages };
  }

  #readTraits(call: Call): Traits {
    const { type, name, children } = call;
    const isLeaf = type === "tool" || type === "model" || children.length === 0;
    const inner = children.map(this.traitsOf);
    const ofChildren = (trait: keyof Traits): number =>
      this.#numberOf(inner.map((traits) => traits[trait]).sort());
    // Prompts and states hold all that came before, and would tell every later call apart.
    // Parallel steps of one node, though, are told apart by the state that each was sent.
    const isGivenAnew = type === "node" ? this.isParallel(call) : isLeaf && type !== "model";
    if (isLeaf) this.#results.set(call, this.#numberOf(this.formOf(call, "result")));
    return {
      key: this.#numberOf(type === "model" ? type : [type === "run" ? "agent" : type, name]),
      shape: this.#numberOf(
        type === "model" ? toolsAskedBy(call) : [ofChildren("key"), ofChildren("shape")],
      ),
      given: isGivenAnew ? this.#numberOf(this.formOf(call, GIVEN[type])) : ofChildren("given"),
      result: this.#results.get(call) ?? ofChildren("result"),
    };
  }

  #numberOf(value: unknown): number {
    const key = digest(stringifyJson(value));
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size);
    return this.#numbers.get(key)!;
  }
}

export function diffForms(a: Form, b: Form): ReturnType<typeof diffJson> {
  return diffJson(a.value, b.value, { beforeShortened: a.shortened, afterShortened: b.shortened });
}

/** For compared forms, whose depth is bounded and whose keys are in one order. */
function isEqual(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return keys.length === others.length &&
    keys.every((key, at) =>
      key === others[at] && isEqual(Reflect.get(a, key), Reflect.get(b, key))
    );
}

function toolsAskedBy(call: Call): string[] {
  const parts = contentOf(call, "result")?.messages?.flatMap(({ parts }) => parts) ?? [];
  return parts.flatMap((part) => part.type === "tool_call" ? part.name : []);
}

/** A failed call names the model that was asked for, and the others its dated version. */
function isSameModel({ name: a }: Call, { name: b }: Call): boolean {
  return a === b || a.startsWith(`${b}-20`) || b.startsWith(`${a}-20`);
}
