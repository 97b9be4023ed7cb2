import type { VNode } from "preact";
import { partNames } from "../../model/share/contents.ts";
import type { Saved } from "../../model/share/saved.ts";
import { counted } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { Time } from "../time.tsx";

/** The top bar of a shared file. It says what was left out or masked. */
export function FileBar({ saved, home }: { saved: Saved; home: string }): VNode {
  const { subject, savedAt, leftOut, maskCount } = saved;
  const lacks = [
    leftOut.length > 0 && `Left out: ${partNames(leftOut)}`,
    maskCount > 0 && `${counted(maskCount, "text")} masked`,
  ].filter(Boolean).join(" · ");
  return (
    <header class="top-bar file-bar">
      <a class="skip-link button" href="#main">Skip to the content</a>
      <span class="brand">nodeartifact</span>
      <nav aria-label="Main">
        <a href={home}>Shared {subject}</a>
      </nav>
      {lacks && (
        <span class="badge" data-status="paused">
          <span class="truncate">{lacks}</span>
        </span>
      )}
      <span class="faint file-saved">
        Saved <Time iso={new Date(savedAt).toISOString()} />
      </span>
    </header>
  );
}

export function FileProblem({ message, home }: { message: string; home: string }): VNode {
  return (
    <main id="main" class="empty">
      <Icon name="warning" />
      <h1>Nothing to show</h1>
      <p>{message}</p>
      <a class="button primary" href={home}>Back to the start</a>
    </main>
  );
}
