import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { threadAddress } from "../model/views/addresses.ts";
import { DatasetButton } from "../components/actions/dataset_button.tsx";
import { DeleteButton } from "../components/actions/delete_button.tsx";
import { DeletedNotice } from "../components/deleted_notice.tsx";
import { DownloadButton } from "../components/actions/download_button.tsx";
import { Icon } from "../components/icons.tsx";
import { SaveAsTest } from "../components/rerun/links.tsx";
import { ShareButton } from "../components/actions/share_button.tsx";
import { Cost, Tokens } from "../components/spend.tsx";
import { PAGE_TURNS, type RunLink, type Thread } from "../model/views/thread.ts";
import { TurnView } from "../components/thread/turn.tsx";
import { Time } from "../components/time.tsx";
import { Figure } from "../components/trace/figure.tsx";
import { formatCount, formatMillis } from "../model/text/format.ts";
import CopyButton from "./copy_button.tsx";
import { follow } from "../components/browser/follow.ts";

/** A thread's runs as one conversation, which grows as they arrive. */
export default function Conversation(
  { initial, version }: { initial: Thread; version: number },
): VNode {
  const [thread, setThread] = useState(initial);
  const [deleted, setDeleted] = useState(false);
  const { id, turns, runCount, totals } = thread;
  const [first, last] = [turns[0].number, turns.at(-1)!.number];
  useEffect(() => {
    const address = threadAddress(id, { from: first }, "/live");
    return follow(address, version, {
      thread: (latest: Thread) => setThread(latest),
      end: () => setDeleted(true),
    });
  }, []);

  const addressOf = ({ number, traceId }: RunLink): string =>
    number < first || number > last ? threadAddress(id, { run: traceId }) : `#run-${traceId}`;
  const some = (count: number): string | null => count > 0 ? formatCount(count) : null;
  return (
    <>
      <header class="thread-header">
        <div class="trace-title">
          <Icon name="thread" />
          <h1>
            <span class="faint">Thread</span> {id}
          </h1>
          <div class="actions trace-actions">
            <SaveAsTest thread={id} />
            <DatasetButton thread={id} />
            <ShareButton thread={id} />
            <DownloadButton thread={id} />
            <DeleteButton thread={id} />
            <CopyButton text={id} label="Copy the thread id" />
          </div>
        </div>
        {deleted && <DeletedNotice what="thread" />}
        <dl class="figures stacked">
          <Figure name="Runs">{formatCount(runCount)}</Figure>
          <Figure name="Failed">{some(thread.failures)}</Figure>
          <Figure name="Pauses">{some(thread.pauses)}</Figure>
          <Figure name="Branches">{thread.branches > 1 && some(thread.branches)}</Figure>
          <Figure name="Model calls">{formatCount(totals.modelCalls)}</Figure>
          <Figure name="Tokens">
            <Tokens {...totals} />
          </Figure>
          <Figure name="Cost">
            <Cost {...totals} />
          </Figure>
          <Figure name="Run time">{formatMillis(totals.durationMs)}</Figure>
          <Figure name="Start">
            <Time iso={thread.startTime} />
          </Figure>
        </dl>
      </header>
      {first > 1 && (
        <a
          class="button thread-more"
          rel="prev"
          href={threadAddress(id, { from: Math.max(first - PAGE_TURNS, 1) })}
        >
          <Icon name="up" />Earlier runs ({formatCount(first - 1)})
        </a>
      )}
      <ol class="turns">
        {turns.map((turn) => <TurnView key={turn.summary.traceId} {...{ turn, addressOf }} />)}
      </ol>
      {last < runCount && (
        <a class="button thread-more" rel="next" href={threadAddress(id, { from: last + 1 })}>
          <Icon name="down" />Later runs ({formatCount(runCount - last)})
        </a>
      )}
    </>
  );
}
