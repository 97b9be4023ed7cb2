import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { spanAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import type { Details } from "../span/details.ts";
import { TryAgain } from "../try_again.tsx";
import { useFetched } from "../browser/use_fetched.ts";
import type { Note } from "../../model/notes/notes.ts";
import SpanDetails from "../../islands/span_details.tsx";
import type { Row } from "../../model/views/packed_rows.ts";

interface DetailsPaneProps {
  row: Row;
  /** The name of the row's parent, which may arrive after it. */
  parent: string | undefined;
  initial: Details;
  notes: readonly Note[];
}

/** The selected span. The one before stays until this one has arrived, so nothing flickers. */
export function DetailsPane({ row, parent, initial, notes }: DetailsPaneProps): VNode {
  const address = spanAddress(initial.traceId, row.id);
  const revision = `${row.id} ${row.status} ${parent}`;
  const cameWithPage = useRef(revision).current === revision;
  const { data, error, retry } = useFetched<Details>(
    cameWithPage ? undefined : `${address}/details`,
    "json",
    revision,
  );
  const shown = useRef(initial);
  const details = shown.current = cameWithPage ? initial : data ?? shown.current;
  return (
    <section
      key={details.spanId}
      class="span-pane"
      aria-label="Selected span"
      aria-busy={details.spanId !== row.id && !error}
      tabIndex={0}
    >
      {error
        ? (
          <div class="empty" role="alert">
            <Icon name="warning" />
            <p>This span could not be loaded. {error}</p>
            <div class="actions">
              <TryAgain retry={retry} />
              <a class="button" href={address}>Open its page</a>
            </div>
          </div>
        )
        : <SpanDetails details={details} notes={notes} beside />}
    </section>
  );
}
