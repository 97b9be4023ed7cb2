import type { Attribute, Attributed, Shown } from "../../components/span/details.ts";
import { previewOf } from "../../components/values/message_list.tsx";
import { shortenedKeys } from "../../model/conventions/nodestep.ts";
import { textOf } from "../../model/json.ts";
import type { Attributes } from "../../model/span.ts";
import { jsonAttributes } from "../../model/span_view.ts";

/** How much text comes with a span: in one value, and in all. A short value always does. */
const [SHORT, LARGE, BUDGET] = [160, 50_000, 400_000];
/** Flattened lists number their keys, and 10 belongs after 9. */
const BY_NAME = new Intl.Collator("en", { numeric: true });

/** Decides which of a span's values come with it, and numbers the others so they can be fetched. */
export class SpanValues {
  readonly large: string[] = [];
  #room = BUDGET;

  constructor(private readonly address: string) {}

  show(label: string, text: string, shortened?: boolean): Shown {
    const shown = { label, shortened: shortened || undefined };
    if (text.length > SHORT && text.length > Math.min(LARGE, this.#room)) {
      return { ...shown, src: `${this.address}/values/${this.large.push(text) - 1}` };
    }
    this.#room -= text.length;
    return { ...shown, text };
  }

  attribute(key: string, text: string, shortened?: boolean): Attribute {
    const shown = this.show(key, text, shortened);
    const fitsALine = text.length <= SHORT && !/\n|^\s*(?:\{\s*"|\[\s*[[{])/.test(text);
    return fitsALine
      ? shown
      : { ...shown, folded: { preview: previewOf(text), length: text.length } };
  }

  attributes(attributes: Attributes): Attribute[] {
    const shortened = new Set(shortenedKeys(attributes));
    return Object.entries(jsonAttributes(attributes))
      .sort(([a], [b]) => BY_NAME.compare(a, b))
      .map(([key, value]) => this.attribute(key, textOf(value), shortened.has(key)));
  }

  attributed(owner: { attributes: Attributes; droppedAttributes: number }): Attributed {
    return { attributes: this.attributes(owner.attributes), dropped: owner.droppedAttributes };
  }
}
