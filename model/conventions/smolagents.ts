import { asRecord } from "../text/json.ts";
import { type Convention, sentBy } from "./convention.ts";
import { INPUT_VALUE, SPAN_KIND } from "./open_inference.ts";
import { jsonAt } from "./values.ts";

/** Where the spans of smolagents differ from OpenInference's others. */
export const smolagents: Convention = {
  recognises: sentBy(/^openinference\.instrumentation\.smolagents/),
  keys: {},
  readers: {
    agentName: ({ name }) => /^(.+)\.run$/.exec(name)?.[1],
    input({ attributes }) {
      if (attributes.get(SPAN_KIND) !== "TOOL") return undefined;
      // A setting of the library's own stands beside the arguments.
      const { args, kwargs } = asRecord(jsonAt(attributes, INPUT_VALUE));
      return args ? { args, kwargs } : undefined;
    },
  },
};
