import type { ComponentChildren, VNode } from "preact";
import CopyListing from "../../islands/copy_listing.tsx";

interface ListingProps {
  id: string;
  /** What the text is, as in "Copy the test". */
  name: string;
  text: string;
  /** This is shown in the header, before the copy button. */
  children: ComponentChildren;
}

/** Text to take elsewhere, with a button that copies it. */
export function Listing({ id, name, text, children }: ListingProps): VNode {
  return (
    <section class="panel listing">
      <div class="panel-header">
        {children}
        <CopyListing target={id} name={name} />
      </div>
      <pre id={id} tabIndex={0} role="group" aria-label={name}>{text}</pre>
    </section>
  );
}
