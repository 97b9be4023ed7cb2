import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { FoldedMessage } from "../folded_message.tsx";
import type { ValueRenderer } from "../message_body.tsx";
import type { TreeNode } from "./nodes.ts";
import { indentOf, Scalar, TreeRow } from "./row.tsx";
import type { Tree } from "./use_tree.ts";
import { Windowed } from "../../windowed.tsx";

const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** The rows of a tree. Up and Down move between them. */
export function TreeRows({ tree, Value }: { tree: Tree } & ValueRenderer): JSX.Element {
  const { root, rows, raw, pattern, matches, position, matchRow } = tree;
  const element = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState<TreeNode>();
  const active = focused && rows.includes(focused)
    ? focused
    : rows.find((row) => !row.message || raw);
  useLayoutEffect(() => {
    element.current?.querySelector("mark[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [matches, position]);

  function row(index: number): JSX.Element {
    const node = rows[index];
    return (
      <div key={index} data-row onFocusIn={() => setFocused(node)}>
        {node.message && !raw && !node.open
          ? (
            <div class="json-message" style={indentOf(node)}>
              <FoldedMessage message={node.message} Value={Value} />
            </div>
          )
          : (
            <TreeRow
              node={node}
              pattern={pattern}
              match={matches[position]}
              active={node === active}
              onToggle={() => tree.toggle(node)}
            />
          )}
      </div>
    );
  }

  const isText = typeof root.value === "string";
  return (
    <div class="json-tree" ref={element} onKeyDown={moveFocus}>
      {rows.length === 0 ? <Scalar value={root.value} /> : (
        <Windowed
          count={rows.length}
          rowHeight={isText ? 500 : 22}
          blockSize={isText ? 4 : 40}
          keep={matchRow && rows.indexOf(matchRow)}
          row={row}
        />
      )}
    </div>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const target = event.target as Element;
  if (!MOVES[event.key] || event.defaultPrevented || target.matches("input")) return;
  const rows = Array.from((event.currentTarget as Element).querySelectorAll("[data-row]"))
    .filter((row) => row.querySelector("button, summary")?.checkVisibility());
  const next = rows[rows.indexOf(target.closest("[data-row]")!) + MOVES[event.key]];
  next?.querySelector<HTMLElement>("button, summary")?.focus();
  event.preventDefault();
}
