// Times the figures across runs, on a store that is already full.
import { type Figure, get, type Server, timed } from "./measure.ts";

export async function timeTrends(server: Server): Promise<Figure[]> {
  const { traces: [{ startTime }] } = await server.json("/api/v1/traces?limit=1");
  const time = (
    name: string,
    turns: number,
    path: string,
    { q = "", ...rest }: Record<string, string>,
  ): Promise<Figure> =>
    timed(
      name,
      turns,
      () =>
        get(server, `${path}?${new URLSearchParams({ q: `${q} before:${startTime}`, ...rest })}`),
    );
  const week = { period: "7d" };
  return [
    await time("page: a week's trends, the first after a start", 1, "/stats", week),
    await time("page: a week's trends", 5, "/stats", week),
    await time("page: a week's trends by tool", 5, "/stats", { ...week, by: "tool" }),
    await time("trends of a search that most pass, the first", 1, "/api/v1/stats", {
      q: "tokens:>500",
    }),
    await time("the same again", 3, "/api/v1/stats", { q: "tokens:>500" }),
    await time("the same by tool", 3, "/api/v1/stats", { q: "tokens:>500", by: "tool" }),
    await time("trends of a search for a common word", 1, "/api/v1/stats", { q: "refund" }),
    await time("what the failed runs have in common", 1, "/api/v1/stats/common", {
      q: "status:failed",
    }),
    await time("the values of a filter", 3, "/api/v1/stats/values", { of: "tool" }),
    await time("the costliest traces", 3, "/api/v1/traces", { sort: "cost" }),
    await time("page: threads", 3, "/threads", {}),
  ];
}
