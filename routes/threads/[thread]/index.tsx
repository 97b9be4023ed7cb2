import type { VNode } from "preact";
import type { Thread } from "../../../model/views/thread.ts";
import Conversation from "../../../islands/conversation.tsx";
import { type Handlers, HttpError, type PageProps } from "../../../server/http/route.ts";
import { threadData, threadParam } from "../../../server/viewer/thread_data.ts";

interface Data {
  thread: Thread;
  version: number;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const id = threadParam(ctx);
    const version = await ctx.state.store.getVersion();
    const thread = await threadData(ctx, await ctx.state.store.getThread(id));
    if (thread === null) throw new HttpError(404, `There is no thread ${id}.`);
    ctx.state.title = `Thread ${id}`;
    return { data: { thread, version } };
  },
};

export default function ThreadPage({ data }: PageProps<Data>): VNode {
  return (
    <main id="main" class="page thread-page">
      <Conversation initial={data.thread} version={data.version} />
    </main>
  );
}
