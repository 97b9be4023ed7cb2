import type { VNode } from "preact";
import { ComparisonPage } from "../components/compare/comparison_page.tsx";
import { type Picker, PickerPage } from "../components/compare/picker_page.tsx";
import type { Comparison } from "../model/compare/comparison.ts";
import { compareTraces, indexes } from "../server/explorer/compare_traces.ts";
import { argumentsParam } from "../server/explorer/params.ts";
import { pickPair, pickTrace } from "../server/explorer/pick_trace.ts";
import { pickerFor } from "../server/explorer/picker.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";

const PAGE_ROWS = 200;

type Data = { comparison: Comparison } | { picker: Picker };

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const { row, ...args } = argumentsParam(ctx.url);
    const [a, b] = args.a && args.b
      ? await pickPair(ctx.state.store, args.a, args.b)
      : await Promise.all(
        [args.a, args.b].map((id) => id ? pickTrace(ctx.state.store, id) : null),
      );
    if (!a || !b) {
      const picker = await pickerFor(ctx, a?.trace ?? null, b?.trace ?? null);
      ctx.state.title = "Compare";
      return { data: { picker }, status: picker.problem ? 400 : 200 };
    }
    const comparison = await compareTraces(a, b, {
      row,
      pick: ({ length }, selected) =>
        indexes(
          length,
          Math.max(0, Math.min(selected - PAGE_ROWS / 2, length - PAGE_ROWS)),
          PAGE_ROWS,
        ),
    }, ctx.req.signal);
    ctx.state.title = `Compare ${a.trace.shortId} and ${b.trace.shortId}`;
    return { data: { comparison } };
  },
};

export default function ComparePage({ data }: PageProps<Data>): VNode {
  return "picker" in data
    ? <PickerPage picker={data.picker} />
    : <ComparisonPage comparison={data.comparison} />;
}
