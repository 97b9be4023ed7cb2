import type { VNode } from "preact";
import { TestPage } from "../components/rerun/test_page.tsx";
import { type Runner, RUNNERS } from "../model/rerun/test_source.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";
import { type TestData, testData } from "../server/rerun/test_data.ts";

interface Data {
  test: TestData;
  runner: Runner;
}

export const handler: Handlers<Data> = {
  async GET({ url, state }) {
    const test = await testData(state.store, url.searchParams);
    const named = url.searchParams.get("runner") ?? "";
    // A test for `node:test` also runs on Deno.
    const runner = Object.hasOwn(RUNNERS, named)
      ? named as Runner
      : test.isOwn
      ? "node"
      : "command";
    state.title = "Save as test";
    return { data: { test, runner } };
  },
};

export default function SaveAsTest({ data: { test, runner } }: PageProps<Data>): VNode {
  return <TestPage {...test} runner={runner} />;
}
