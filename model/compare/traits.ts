import type { ValueReader } from "../span/value_reader.ts";
import { stringifyJson } from "../text/json.ts";
import type { Traits } from "./align.ts";
import type { Call } from "./calls.ts";
import { type Aspect, type Content, contentOf, INPUT_ASPECT } from "./content.ts";
import { digest } from "./digest.ts";
import { type Noise, placeOfAspect } from "./noise.ts";
import { parallelGroups } from "./pair_siblings.ts";
import { plainForm } from "./plain_form.ts";
import { withoutNoise } from "./reconcile.ts";

/** The calls that ran beside others, in an order that means nothing. */
export function parallelCalls(calls: readonly Call[]): Call[] {
  const families = [
    calls.filter(({ parent }) => !parent),
    ...calls.map(({ children }) => children),
  ];
  return families.flatMap((siblings) =>
    siblings.length > 1 ? parallelGroups(siblings).filter(({ length }) => length > 1).flat() : []
  );
}

/** Reads from each call of two runs the few numbers by which it is paired. */
export async function readTraits(
  runs: readonly (readonly Call[])[],
  noises: readonly Noise[],
  parallel: ReadonlySet<Call>,
  reader: ValueReader,
): Promise<Map<Call, Traits>> {
  const traits = new Map<Call, Traits>();
  const numbers = new Map<string, number>();

  function numberOf(text: string): number {
    const key = digest(text);
    if (!numbers.has(key)) numbers.set(key, numbers.size);
    return numbers.get(key)!;
  }

  function traitsOf(call: Call, noise: Noise): Traits {
    const { type, name, children } = call;
    const isLeaf = type === "tool" || type === "model" || children.length === 0;
    // Prompts and states hold all that came before, so one difference would keep every later call
    // from pairing. But parallel steps of one node can be told apart only by the state that each
    // was sent.
    const usesInput = type === "node" ? parallel.has(call) : isLeaf && type !== "model";
    const result = isLeaf ? contentOf(call, "result") : null;
    const ofContent = (content: Content | null, aspect: Aspect): number => {
      const form = content && plainForm(content, aspect === "arguments");
      return numberOf(stringifyJson(withoutNoise(form, noise, placeOfAspect(aspect, type))));
    };
    const ofChildren = (trait: keyof Traits): number =>
      numberOf(`<${children.map((child) => traits.get(child)![trait]).sort()}>`);
    return {
      key: numberOf(type === "model" ? type : `${type === "run" ? "agent" : type} ${name}`),
      shape: numberOf(
        type === "model" ? toolsAskedIn(result) : `${ofChildren("key")} ${ofChildren("shape")}`,
      ),
      given: usesInput
        ? ofContent(contentOf(call, INPUT_ASPECT[type]), INPUT_ASPECT[type])
        : ofChildren("given"),
      result: isLeaf ? ofContent(result, "result") : ofChildren("result"),
    };
  }

  for (const [side, calls] of runs.entries()) {
    // From the last call to the first, so that a call's children are read before it.
    await reader.map(
      calls.toReversed(),
      (call) => void traits.set(call, traitsOf(call, noises[side])),
    );
  }
  return traits;
}

function toolsAskedIn(answer: Content | null): string {
  const parts = answer?.messages?.flatMap(({ parts }) => parts) ?? [];
  return parts.flatMap((part) => part.type === "tool_call" ? part.name : []).join("\n");
}
