import type { Span } from "../span/span.ts";
import { asRecord } from "../text/json.ts";
import { type Convention, sentBy } from "./convention.ts";
import { OUTPUT_VALUE } from "./open_inference.ts";
import { jsonAt } from "./values.ts";

const TASK = "task_id";

/** Where CrewAI's spans differ from OpenInference's others. */
export const crewAi: Convention = {
  recognises: sentBy(/^openinference\.instrumentation\.crewai/),
  keys: { agentName: ["graph.node.id"] },
  readers: {
    question: (span) => span.attributes.has(TASK) ? outputOf(span).description : undefined,
    answer: (span) => outputOf(span).raw,
  },
};

/** The output of a crew or a task is an object that has the answer among much else. */
function outputOf({ attributes }: Span): Record<string, unknown> {
  return asRecord(jsonAt(attributes, OUTPUT_VALUE));
}
