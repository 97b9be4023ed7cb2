import type { VNode } from "preact";
import {
  type Contents,
  describeContents,
  describeMasks,
  maskWarnings,
} from "../../model/share/contents.ts";
import { PARTS, type ShareRequest } from "../../model/share/request.ts";
import { Icon } from "../icons.tsx";

export interface SharePageProps {
  request: ShareRequest;
  /** `action` is the page's own address, and `back` that of what is being shared. */
  action: string;
  back: string;
  /** The file that the request makes, or why it makes none. */
  file?: { name: string; contents: Contents };
  problem?: string;
}

export function SharePage({ request, action, back, file, problem }: SharePageProps): VNode {
  const { traces, thread, leaveOut, masks } = request;
  const subject = thread !== undefined ? "thread" : traces.length > 1 ? "comparison" : "trace";
  return (
    <main id="main" class="page share-page">
      <header>
        <h1>Share this {subject}</h1>
        <p class="muted">
          One HTML file with the viewer in it. It opens from disk or a ticket, with no server and no
          request. Whoever has the file can read all that it holds.
        </p>
      </header>
      <section class="panel" aria-labelledby="share-holds">
        <h2 class="panel-header" id="share-holds">What the file holds</h2>
        <div class="panel-body">
          {problem && <Warning status="failed" text={problem} />}
          {file && <FileContents {...file} masks={masks} />}
        </div>
      </section>
      {/* The texts to mask are posted, so that they stay out of addresses and logs. */}
      <form method="post" action={action} autocomplete="off">
        <fieldset>
          <legend>Leave out</legend>
          {Object.entries(PARTS).map(([part, { name, covers }]) => (
            <label key={part}>
              <input
                type="checkbox"
                name="leaveOut"
                value={part}
                checked={leaveOut.some((chosen) => chosen === part)}
              />
              <span>
                {name} <small class="muted">{covers}</small>
              </span>
            </label>
          ))}
        </fieldset>
        <label class="share-masks">
          Mask these texts everywhere
          <small class="muted">
            One on each line. Each is found in either case, and also where it is escaped, in a URL
            or in base64.
          </small>
          <textarea class="input mono" name="masks" rows={4} spellcheck={false}>
            {masks.join("\n")}
          </textarea>
        </label>
        <div class="actions">
          <button type="submit" class="button">Check</button>
          <button type="submit" class="button" name="do" value="preview" formTarget="_blank">
            <Icon name="open" />Preview
          </button>
          <button type="submit" class="button primary" name="do" value="save">
            <Icon name="download" />Save the file
          </button>
          <a class="button quiet" href={back}>Back</a>
        </div>
      </form>
    </main>
  );
}

function FileContents(
  { name, contents, masks }: { name: string; contents: Contents; masks: string[] },
): VNode {
  const masked = describeMasks(contents, masks);
  return (
    <>
      {maskWarnings(contents, masks).map((text) => (
        <Warning key={text} status="paused" text={text} />
      ))}
      <dl class="share-contents">
        {[...describeContents(contents), ["Name", name]].map(([term, text]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{text}</dd>
          </div>
        ))}
        {masked.length > 0 && (
          <div>
            <dt>Masked</dt>
            {masked.map((line) => <dd key={line}>{line}</dd>)}
          </div>
        )}
      </dl>
    </>
  );
}

function Warning({ status, text }: { status: "paused" | "failed"; text: string }): VNode {
  return (
    <p class="callout" data-status={status} role="alert">
      <Icon name="warning" />
      <span>{text}</span>
    </p>
  );
}
