import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import {
  isEmbeddedImage,
  rangesAtImages,
  withoutImages,
} from "../../../model/text/embedded_images.ts";
import { clip, counted, formatCount } from "../../../model/text/format.ts";
import { isRecord, type JsonRecord, stringifyJson } from "../../../model/text/json.ts";
import { Icon } from "../../icons.tsx";
import { CopyAction } from "../copy_action.tsx";
import { Media } from "../media.tsx";
import { cutSizeOf, keyOf, pathOf, rangeOf, Shortened } from "./shortening.ts";
import { isFoldable, keysOf, sizeOf, type TreeNode } from "./nodes.ts";
import { marked, type Match } from "./search.tsx";

interface TreeRowProps {
  node: TreeNode;
  pattern: RegExp | null;
  match?: Match;
  /** Only one row's buttons are stops for the Tab key. */
  active: boolean;
  onToggle: () => void;
}

/** Past this depth rows are not indented further, so that they keep room for their text. */
const DEEPEST_INDENT = 16;

export function indentOf({ depth }: TreeNode): string {
  return `--depth:${Math.min(depth - 1, DEEPEST_INDENT)}`;
}

export function TreeRow({ node, pattern, match, active, onToggle }: TreeRowProps): JSX.Element {
  const { value, range, open } = node;
  const shortened = useContext(Shortened);
  const offsetIn = (owner: TreeNode | null, inKey: boolean): number | undefined =>
    match?.node === owner && match.inKey === inKey ? match.offset : undefined;
  if (range && typeof value === "string") {
    return (
      <div class="json-piece" style={indentOf(node)}>
        {imageIn(value, range) ?? marked(value, pattern, offsetIn(node.parent, false), range)}
      </div>
    );
  }

  const key = range ? null : keyOf(node, shortened);
  if (key === null && !range) {
    return (
      <div class="json-row" style={indentOf(node)}>
        <div class="json-leaf json-null">
          {marked(value as string, pattern, offsetIn(node, false))}
        </div>
      </div>
    );
  }

  const tabIndex = active ? 0 : -1;
  const name = range
    ? <span class="json-index">{rangeOf(node, shortened).map(formatCount).join(" … ")}</span>
    : typeof key === "string"
    ? <span class="json-key">{key ? marked(key, pattern, offsetIn(node, true)) : '""'}</span>
    : <span class="json-index">{key}</span>;
  return (
    <div class="json-row" style={indentOf(node)}>
      {isFoldable(node)
        ? (
          <button
            type="button"
            class="json-fold"
            aria-expanded={open}
            tabIndex={tabIndex}
            onClick={onToggle}
          >
            <Icon name="right" />
            {name} {!range && <Outline node={node} shortened={shortened} />}
          </button>
        )
        : (
          <div class="json-leaf">
            {name}{" "}
            <Scalar
              value={value}
              show={(text, range) => marked(text, pattern, offsetIn(node, false), range)}
            />
          </div>
        )}
      {!range && (
        <span class="json-actions">
          <CopyAction
            label="Copy value"
            tabIndex={tabIndex}
            text={() => typeof value === "string" ? value : stringifyJson(value, 2)}
          />
          <CopyAction label="Copy path" tabIndex={tabIndex} text={() => pathOf(node, shortened)}>
            Path
          </CopyAction>
        </span>
      )}
    </div>
  );
}

function imageIn(text: string, range: [number, number]): JSX.Element | null {
  const url = text.slice(...range);
  return isEmbeddedImage(url) ? <Media url={url} label="Embedded image" /> : null;
}

interface ScalarProps {
  value: unknown;
  show?: (text: string, range?: [number, number]) => ComponentChildren;
}

/** A value that has no rows of its own. */
export function Scalar(
  { value, show = (text, range) => text.slice(...range ?? [0]) }: ScalarProps,
): JSX.Element {
  if (typeof value === "string") {
    if (isEmbeddedImage(value)) return <Media url={value} label="Embedded image" />;
    const pieces = rangesAtImages(value).map((range) =>
      imageIn(value, range) ?? show(value, range)
    );
    return <span class="json-string">"{pieces}"</span>;
  }
  if (typeof value === "object" && value) {
    return <span class="json-null">{briefPreview(value)}</span>;
  }
  const kind = value === null ? "null" : typeof value === "boolean" ? "boolean" : "number";
  return <span class={`json-${kind}`}>{show(String(value))}</span>;
}

function Outline({ node, shortened }: { node: TreeNode; shortened: boolean }): JSX.Element {
  const { value, open } = node;
  const noun = typeof value === "string" ? "character" : Array.isArray(value) ? "item" : "key";
  const size = cutSizeOf(node, shortened, noun) ??
    counted(typeof value === "string" ? value.length : sizeOf(value), noun);
  return (
    <>
      {!open && <span class="json-glimpse">{valuePreview(value)}</span>}{" "}
      <span class="json-size">{size}</span>
    </>
  );
}

/** The start of a folded value, at a cost that does not depend on its size. */
export function valuePreview(value: unknown): string {
  if (typeof value === "string") return `"${clip(withoutImages(value.slice(0, 2000)), 160)}"`;
  const more = sizeOf(value) > 6 ? ", …" : "";
  if (Array.isArray(value)) return `[${value.slice(0, 6).map(briefPreview).join(", ")}${more}]`;
  const record = value as JsonRecord;
  const fields = keysOf(record).slice(0, 6).map((key) =>
    `${clip(key)}: ${briefPreview(record[key])}`
  );
  return `{${fields.join(", ")}${more}}`;
}

function briefPreview(value: unknown): string {
  if (typeof value === "string") {
    return isEmbeddedImage(value) ? "image" : `"${clip(withoutImages(value.slice(0, 2000)), 40)}"`;
  }
  const dots = sizeOf(value) > 0 ? "…" : "";
  return Array.isArray(value) ? `[${dots}]` : isRecord(value) ? `{${dots}}` : String(value);
}
