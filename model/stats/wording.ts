import { counted, formatCount } from "../text/format.ts";
import type { AgentFindings, Common, Trait } from "./views.ts";

/** For each dimension, the words for runs that have a value and for runs that lack it. */
const VERBS: Record<string, [did: string, didNot?: string]> = {
  model: ["called the model"],
  prompt: ["used the system prompt"],
  source: ["retrieved", "did not retrieve"],
  tool: ["called the tool", "did not call the tool"],
  node: ["visited the node", "did not visit the node"],
  edge: ["took the edge"],
  tag: ["have the tag", "lack the tag"],
  user: ["were for the user"],
  experiment: ["are of the experiment"],
  error: ["had the error"],
  "model.failed": ["had a failed call of the model"],
  "tool.failed": ["had a failed call of the tool"],
  "node.failed": ["failed in the node"],
};

/** The words between a count such as "9 of 11" and the trait's value. */
export function verbOf({ dimension, isAbsent }: Trait): string {
  return dimension.startsWith("meta.")
    ? `have ${dimension.slice("meta.".length)} =`
    : VERBS[dimension][Number(isAbsent)]!;
}

export function shareText(part: number, whole: number): string {
  return `${formatCount(part)} of ${formatCount(whole)}`;
}

export function chanceText(p: number): string {
  return p < 1e-4 ? "p < 0.0001" : `p = ${p}`;
}

export function agentName({ agent, service }: AgentFindings): string {
  return (agent ?? "An unnamed agent") + (service === null ? "" : ` in ${service}`);
}

/** Explains why an agent has no findings. */
export function whyNothing({ matching, others }: AgentFindings, { tried }: Common): string {
  if (others === 0) {
    return "All of this agent's runs in the period match, so there are none to compare them with.";
  }
  const few = Math.min(matching, others) < 5 ? " So few runs can show only a very rare cause." : "";
  return `Nothing stands out: of ${counted(tried, "trait")} tried, none sets these runs apart by ` +
    `more than chance would.${few}`;
}

/** What a group without a key is called. */
export function keylessName(by: string | null, counts: "runs" | "calls"): string {
  return by === null ? "(all)" : counts === "calls" ? "(unnamed)" : "(none)";
}
