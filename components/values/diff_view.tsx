import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { diffText } from "../../model/compare/words.ts";
import type { Change, Diff } from "../../model/diff/diff.ts";
import { isEmbeddedImage } from "../../model/text/embedded_images.ts";
import { partialText } from "../../model/diff/wording.ts";
import { type Message, readMessage } from "../../model/messages/messages.ts";
import { formatPath } from "../../model/text/path.ts";
import { Icon } from "../icons.tsx";
import { JsonTree } from "./json_tree.tsx";
import { MessageRow } from "./message_list.tsx";
import { Shortened } from "./tree/shortening.ts";
import { sizeOf } from "./tree/nodes.ts";
import { Scalar, valuePreview } from "./tree/row.tsx";
import { useTree } from "./tree/use_tree.ts";
import { Windowed } from "../windowed.tsx";

const SIGNS = { added: "+", removed: "−", changed: "~" };
/** A longer list scrolls in its own box, so that what follows it stays within reach. */
const FEW_CHANGES = 20;
const SHORT_TEXT = 400;
const WORD_DIFF_TEXT = 20_000;

interface DiffViewProps {
  diff: Diff;
  /** A few words to show beside a change. */
  remark?: (change: Change) => string | undefined;
}

/**
 * The changes between two values. It has controls, so render it inside an island.
 *
 * @example
 * <DiffView diff={diffJson(before, after)} />
 */
export function DiffView({ diff, remark }: DiffViewProps): JSX.Element {
  const { changes, partial } = diff;
  return (
    <div class="diff">
      {changes.length === 0
        ? (
          <p class="diff-empty">
            {partial ? "No change was found in what was recorded." : "Nothing changed."}
          </p>
        )
        : (
          <div
            class={changes.length > FEW_CHANGES ? "diff-changes is-long" : "diff-changes"}
            role="list"
          >
            <Shortened.Provider value={partial}>
              <Windowed
                count={changes.length}
                rowHeight={56}
                blockSize={FEW_CHANGES}
                row={(index) => (
                  <ChangeRow
                    key={index}
                    change={changes[index]}
                    remark={remark?.(changes[index])}
                  />
                )}
              />
            </Shortened.Provider>
          </div>
        )}
      {partial && (
        <p class="value-note">
          <Icon name="info" />
          {partialText(diff)}
        </p>
      )}
    </div>
  );
}

function ChangeRow({ change, remark }: { change: Change; remark?: string }): JSX.Element {
  const sides = change.kind === "changed"
    ? [change.before, change.after]
    : [change.kind === "added" ? change.after : change.before];
  return (
    <div class="change" role="listitem" data-change={change.kind}>
      <div class="change-head">
        <span class="change-sign" aria-hidden="true">{SIGNS[change.kind]}</span>
        <code>{formatPath(change.path) || "The whole value"}</code>{" "}
        <span class="change-kind">{change.kind}</span>
        {remark && <span class="change-remark">{remark}</span>}
      </div>
      <div class="change-body">
        {sides.length === 2
          ? <Replacement before={sides[0]} after={sides[1]} />
          : <Side value={sides[0]} open={change.kind === "added"} />}
      </div>
    </div>
  );
}

function Replacement({ before, after }: { before: unknown; after: unknown }): JSX.Element {
  const words = useMemo(() => editedWords(before, after), [before, after]);
  if (words) return <div class="change-text">{words}</div>;
  if (isShort(before) && isShort(after)) {
    return (
      <div class="change-text">
        <del>
          <Scalar value={before} />
        </del>{" "}
        <span class="faint">→</span>{" "}
        <ins>
          <Scalar value={after} />
        </ins>
      </div>
    );
  }
  return (
    <div class="change-sides">
      <span>Before</span>
      <Side value={before} />
      <span>After</span>
      <Side value={after} open />
    </div>
  );
}

/** The edits within a text, when most of it stayed. */
function editedWords(before: unknown, after: unknown): (JSX.Element | string)[] | undefined {
  if (typeof before !== "string" || typeof after !== "string") return;
  if (before.includes(";base64,") || after.includes(";base64,")) return;
  if (before.length < 40 || before.length + after.length > WORD_DIFF_TEXT) return;
  const pieces = diffText(before, after, Infinity);
  const same = pieces.filter(({ kind }) => kind === "same");
  if (same.reduce((sum, { text }) => sum + text.length, 0) < before.length / 2) return;
  return pieces.map(({ kind, text }, key) =>
    kind === "same"
      ? text
      : kind === "added"
      ? <ins key={key}>{text}</ins>
      : <del key={key}>{text}</del>
  );
}

function isShort(value: unknown): boolean {
  if (typeof value !== "string") return sizeOf(value) === 0;
  return value.length <= SHORT_TEXT || isEmbeddedImage(value);
}

function Side({ value, open }: { value: unknown; open?: boolean }): JSX.Element {
  const message = useMemo(() => Array.isArray(value) ? null : readMessage(value), [value]);
  if (message) return <MessageRow message={message} open={open && isAnswer(message)} />;
  if (isShort(value)) {
    return (
      <div class="change-text">
        <Scalar value={value} />
      </div>
    );
  }
  if (open) return <Nested value={value} />;
  return (
    <details class="change-folded">
      <summary>
        <code class="truncate">{valuePreview(value)}</code>
        <Icon name="right" class="message-chevron" />
      </summary>
      <Nested value={value} />
    </details>
  );
}

function isAnswer({ role, parts }: Message): boolean {
  return role === "assistant" && parts.length > 0 &&
    parts.every(({ type }) => type !== "tool_call");
}

function Nested({ value }: { value: unknown }): JSX.Element {
  return (
    <div class="value-body" tabIndex={0}>
      <JsonTree tree={useTree(value, 12)} />
    </div>
  );
}
