import type { Convention } from "./convention.ts";

/** What LangChain and LangGraph add to a run, whichever instrumentation records it. */
export const langChain: Convention = {
  keys: {},
  notProviders: ["langchain"],
  ownNames:
    /^(langgraph_|ls_|lc_|checkpoint_(ns|id|map)$|__|(seq|graph):step:|map:key:|langsmith:)/,
};
