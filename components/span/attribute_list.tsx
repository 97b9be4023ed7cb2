import type { ComponentChildren, VNode } from "preact";
import ValueView from "../../islands/value_view.tsx";
import { formatCount } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { Windowed } from "../windowed.tsx";
import type { Attribute } from "./details.ts";
import { Fold } from "./fold.tsx";

/** A dotted name that may not fit on one line. */
const LONG_KEY = /^[\w.-]{33,300}$/;

export function AttributeList({ attributes }: { attributes: Attribute[] }): VNode {
  return (
    <div class="attributes">
      <Windowed
        count={attributes.length}
        rowHeight={29}
        blockSize={200}
        row={(index) => <AttributeRow key={attributes[index].label} {...attributes[index]} />}
      />
    </div>
  );
}

function AttributeRow({ folded, ...value }: Attribute): VNode {
  const key = (
    <span class="attribute-key">
      {breakable(value.label)}{" "}
      {value.shortened && <span class="badge" data-status="paused">shortened</span>}
    </span>
  );
  if (!folded) {
    return (
      <div class="attribute">
        {key} <span class="attribute-value">{value.text || <i class="faint">empty</i>}</span>
      </div>
    );
  }
  const summary = (
    <summary class="attribute">
      {key}{" "}
      <span class="attribute-value">
        <Icon name="right" class="chevron" />
        <span class="truncate">{folded.preview}</span>
        {folded.length !== undefined && folded.length > 1000 && (
          <span class="faint number">{formatCount(folded.length)} chars</span>
        )}
      </span>
    </summary>
  );
  return (
    <Fold title={summary}>
      <ValueView {...value} />
    </Fold>
  );
}

/** Lets a key that needs a second line break after a dot rather than within a word. */
function breakable(key: string): ComponentChildren {
  if (!LONG_KEY.test(key)) return key;
  return key.split(/(?<=\.)/).flatMap((part, at) => [part, <wbr key={at} />]);
}

/** Says that a sender left things out at its limit. */
export function Dropped({ count, noun }: { count: number; noun: string }): VNode | null {
  return count === 0 ? null : (
    <div class="callout" data-status="paused">
      <Icon name="warning" />
      <p>
        <strong>{formatCount(count)} {count === 1 ? `${noun} was` : `${noun}s were`} lost.</strong>
        {" "}
        The sender dropped {count === 1 ? "it" : "them"}{" "}
        at its limit, so what shows here is incomplete.
      </p>
    </div>
  );
}
