import type { Section } from "../../components/span/details.ts";
import { spanKind } from "../../model/reading/fields.ts";
import { SYSTEM_INSTRUCTIONS } from "../../model/conventions/gen_ai.ts";
import { NODESTEP } from "../../model/conventions/nodestep.ts";
import { type SpanReading, type Value, valueAt } from "../../model/reading/read_span.ts";
import { spanMessages } from "../../model/reading/span_messages.ts";
import type { Message } from "../../model/messages/messages.ts";
import type { Span } from "../../model/span/span.ts";
import { requestSections, retrievalSections } from "./call_sections.ts";
import type { SpanValues } from "./span_values.ts";

type Format = "value" | "code" | "output" | "error output";

/** What a span took in and gave out, in the form that suits its type. */
export function sectionsOf(
  span: Span,
  parent: Span | undefined,
  { input, output, tool, shortened }: SpanReading,
  values: SpanValues,
): Section[] {
  function value(label: string, shown: Partial<Value> | null, as: Format = "value"): Section[] {
    return shown?.text ? [{ as, ...values.show(label, shown.text, shown.shortened) }] : [];
  }

  function text(label: string, text: string | null, as?: Format): Section[] {
    return value(label, { text: text ?? "" }, as);
  }

  function messages(label: string, list: Message[], open: boolean): Section[] | null {
    if (list.length === 0) return null;
    const { src } = values.show(label, JSON.stringify(list));
    const content = src ? { src } : { messages: list };
    const isCut = shortened.some((key) =>
      key.includes(`${label.toLowerCase()}.messages`) ||
      (label === "Input" && key === SYSTEM_INSTRUCTIONS)
    );
    return [{ as: "messages", label, count: list.length, open, shortened: isCut, ...content }];
  }

  if (tool?.execution) {
    const { code, stdout, stderr, returned } = tool.execution;
    return [
      ...text("Code", code, "code"),
      ...text("Output", stdout, "output"),
      ...text("Error output", stderr, "error output"),
      ...text("Returned", returned),
    ];
  }
  if (tool) {
    return [
      ...value("Arguments", { ...input, text: tool.arguments ?? "" }),
      ...value("Result", { ...output, text: tool.result ?? "" }),
    ];
  }
  const cached: Section[] = span.attributes.get("nodestep.cached") === true
    ? [{ as: "figure", label: "Result", text: "reused, not run" }]
    : [];
  if (["run", "node"].includes(spanKind(span))) {
    return [
      ["Input", NODESTEP.input],
      ["Resumed with", NODESTEP.resume],
      ["Update", NODESTEP.update],
      ["State before", NODESTEP.before],
      ["State after", NODESTEP.after],
    ].flatMap(([label, key]) => value(label, valueAt(span, key))).concat(cached);
  }
  const found = retrievalSections(span, values);
  if (found) return [...found, ...requestSections(span, values)];
  const said = spanMessages(span, { parent });
  return [
    ...messages("Input", said.input, false) ?? value("Input", input),
    ...messages("Output", said.output, said.output.length === 1) ?? value("Output", output),
    ...requestSections(span, values),
    ...cached,
  ];
}
