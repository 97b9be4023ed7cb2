import type { VNode } from "preact";
import CompareChanges from "../../islands/compare_changes.tsx";
import ValueView from "../../islands/value_view.tsx";
import type { Section } from "../../model/compare/comparison.ts";
import { aspectName, placeOf, sectionText } from "../../model/compare/wording.ts";
import { diffText, type Piece } from "../../model/compare/words.ts";
import type { SpanType } from "../../model/conventions/convention.ts";
import type { Change } from "../../model/diff/diff.ts";
import { formatCount } from "../../model/text/format.ts";
import { stringifyJson, textOf } from "../../model/text/json.ts";
import { partialText } from "../../model/diff/wording.ts";
import { IgnoredList } from "./ignored_list.tsx";
import { Icon } from "../icons.tsx";

/** Any further text edits go to `CompareChanges`, which renders only the rows on screen. */
const MAX_TEXT_EDITS = 20;
/** A longer value is not sent with the page if it is the same in both runs. */
const MAX_SAME_TEXT = 200_000;
const SHORT_TEXT = 200;
const CONTEXT = 160;

type TextEdit = Change & { kind: "changed"; before: string; after: string };

/** One aspect of a row, such as its prompt. What is long and the same in both runs is folded. */
export function SectionView({ section, type }: { section: Section; type: SpanType }): VNode {
  const name = aspectName(section.aspect, type);
  const title = section.aspect === "state" && type !== "node" ? "state of its step" : name;
  const ignored = <IgnoredList ignored={section.ignored} ignoredCount={section.ignoredCount} />;
  if (section.kind === "changed") {
    return (
      <section class="compare-section">
        <h3>{title}</h3>
        <ChangedValue section={section} />
        {ignored}
      </section>
    );
  }
  const text = textOf(section.value);
  const isInBoth = section.kind === "same" || section.kind === "unknown";
  return (
    <details
      class="compare-section"
      data-verdict={section.kind}
      open={!isInBoth || text.length <= SHORT_TEXT}
    >
      <summary>
        <Icon name="right" />
        <h3>{title}</h3>
        <span class="verdict-text">{sectionText(section)}</span>
      </summary>
      {ignored}
      {isInBoth && text.length > MAX_SAME_TEXT
        ? <p class="diff-empty">This value is large. The span's own page shows it.</p>
        : (
          <ValueView
            text={text}
            label={isInBoth ? `${name} in A` : name}
            shortened={section.shortened}
            compact
          />
        )}
    </details>
  );
}

function ChangedValue({ section }: { section: Section & { kind: "changed" } }): VNode {
  const { diff, diff: { changes } } = section;
  const edits = new Set<Change>(changes.filter(isTextEdit).slice(0, MAX_TEXT_EDITS));
  const others = changes.filter((change) => !edits.has(change));
  return (
    <>
      {edits.size > 0 && (
        <ul class="text-edits">
          {Array.from(
            edits as Set<TextEdit>,
            (edit, key) => (
              <li key={key} class="change" data-change="changed">
                <div class="change-head">
                  <span class="change-sign" aria-hidden="true">~</span>
                  <code>{placeOf(section, changes.indexOf(edit)) || "text"}</code>{" "}
                  <span class="change-kind">changed</span>
                </div>
                <div class="change-body">
                  <div class="change-text">
                    {diffText(edit.before, edit.after, CONTEXT).map(Words)}
                  </div>
                </div>
              </li>
            ),
          )}
        </ul>
      )}
      {others.length > 0 || edits.size === 0
        ? <CompareChanges diff={stringifyJson({ ...diff, changes: others })} />
        : diff.partial && (
          <p class="value-note">
            <Icon name="info" />
            {partialText(diff)}
          </p>
        )}
    </>
  );
}

/** A single word, such as an id, is easier to read whole than as a word diff. */
function isTextEdit(change: Change): boolean {
  return change.kind === "changed" && typeof change.before === "string" &&
    typeof change.after === "string" && /[\s\P{ASCII}]/u.test(change.before + change.after);
}

function Words({ kind, text }: Piece, key: number): VNode | string {
  if (kind === "removed") return <del key={key}>{text}</del>;
  if (kind === "added") return <ins key={key}>{text}</ins>;
  return kind === "same" ? text : (
    <details key={key} class="skipped-text">
      <summary>{formatCount(text.length)} characters unchanged</summary>
      {text}
    </details>
  );
}
