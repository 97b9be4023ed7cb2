// What the mock model says, whichever API it is asked through.

export const INSTRUCTIONS = "You are a support agent for an online shop.";
export const QUESTION = "Où est ma commande A-1042?";
export const REASONING = "I should look the order up.";
export const ANSWER = "Order A-1042 has shipped.";
export const EXPERT_QUESTION = "How long does a parcel take?";
const EXPERT_ANSWER = "A parcel takes two days.";
/** What `check_refund` throws. Some agents then pass on the error alone. */
export const TOOL_ERROR = "The refund service is down";
/** A model with this in its name is refused. */
const MISSING = "missing";
export const REFUSAL = "The model does not exist";

/** The tools that the model calls when it is offered them, each with its one argument. */
const ARGUMENTS = {
  lookup_order: "A-1042",
  check_refund: "A-1042",
  ask_expert: EXPERT_QUESTION,
  execute_python: 'print(self.lookup_order("A-1042"))',
};

interface OfferedTool {
  name: string;
  /** A JSON Schema. */
  parameters?: { properties?: Record<string, unknown> };
}

export interface Prompt {
  model: string;
  isStream: boolean;
  /** The Responses API repeats them in its answer. */
  instructions?: string;
  tools: OfferedTool[];
  /** Whether the history holds a reply of the model. */
  hasAssistantTurn: boolean;
}

interface MockToolCall {
  id: string;
  name: string;
  arguments: Record<string, string>;
}

/** The cached and written tokens are part of the input, and the reasoning of the output. */
export interface MockUsage {
  input: number;
  cached: number;
  written: number;
  output: number;
  reasoning: number;
}

export interface Turn {
  text: string;
  reasoning: string;
  toolCalls: MockToolCall[];
  usage: MockUsage;
}

export function isRefused({ model }: Prompt): boolean {
  return model.includes(MISSING);
}

/**
 * The model first calls every tool that it knows, and then answers. Offered none of them, it
 * answers at once, as the expert if it was asked the expert's question.
 */
export function nextTurn({ tools, hasAssistantTurn }: Prompt, request: string): Turn {
  const known = Object.entries(ARGUMENTS).flatMap(([name, value]) =>
    tools.filter((tool) => tool.name.endsWith(name)).map((tool) => callOf(tool, value))
  );
  if (known.length > 0 && !hasAssistantTurn && !request.includes(TOOL_ERROR)) {
    return { text: "", reasoning: REASONING, toolCalls: known, usage: usageOf(0) };
  }
  const isExpert = known.length === 0 && request.includes(EXPERT_QUESTION);
  const text = isExpert ? EXPERT_ANSWER : ANSWER;
  // Some agents can end only through a tool.
  const toolCalls = tools.filter(({ name }) => name === "final_answer" || name === "return_result")
    .map((tool) => callOf(tool, text));
  const usage = usageOf(isExpert ? 1 : 2);
  return { text: toolCalls.length > 0 ? "" : text, reasoning: "", toolCalls, usage };
}

function callOf({ name, parameters }: OfferedTool, value: string): MockToolCall {
  const [key = "input"] = Object.keys(parameters?.properties ?? {});
  return { id: `call_${name.replace(/\W/g, "_")}`, name, arguments: { [key]: value } };
}

/** The cached and reasoning tokens are few, so a reader cannot guess whether a total includes them. */
function usageOf(turn: number): MockUsage {
  return {
    input: 1200 + 110 * turn,
    cached: 300,
    written: 200,
    output: 90 + 7 * turn,
    reasoning: 30,
  };
}
