import type { Attribute, Attributed, Shown } from "../../components/span/details.ts";
import { previewOf } from "../../model/views/previews.ts";
import { shortenedKeys } from "../../model/conventions/nodestep.ts";
import { formatCount } from "../../model/text/format.ts";
import { stringifyJson, textOf } from "../../model/text/json.ts";
import type { Attributes } from "../../model/span/span.ts";
import { jsonAttributes } from "../../model/reading/span_view.ts";

/**
 * A value is sent with the page if it is `SHORT`, or if it is within `LARGE` and the page's total
 * is within `BUDGET`.
 */
const [SHORT, LARGE, BUDGET] = [160, 50_000, 400_000];
/** The number of attributes, events and links that get a row, in one list and on the whole page. */
const [LIST_ROWS, ALL_ROWS] = [2000, 20_000];
/** Items without a row are fetched as JSON, in batches of this size. */
const BATCH = 50_000;
/** The keys of a flattened list have numbers in them, and 10 must sort after 9. */
const BY_NAME = new Intl.Collator("en", { numeric: true });

/** Decides which of a span's values come with it, and numbers the others so they can be fetched. */
export class SpanValues {
  readonly large: (() => string)[] = [];
  #lengthLeft = BUDGET;
  #rowsLeft = ALL_ROWS;

  /** `logCount` is in each address, since a log that comes later may change the values' numbers. */
  constructor(private readonly address: string, private readonly logCount = 0) {}

  show(label: string, text: string, shortened?: boolean): Shown {
    const shown = { label, shortened: shortened || undefined };
    if (text.length > SHORT && text.length > Math.min(LARGE, this.#lengthLeft)) {
      return { ...shown, src: this.#defer(() => text) };
    }
    this.#lengthLeft -= text.length;
    return { ...shown, text };
  }

  attribute(key: string, text: string, shortened?: boolean): Attribute {
    const shown = this.show(key, text, shortened);
    const fitsALine = text.length <= SHORT && !/\n|;base64,|^\s*(?:\{\s*"|\[\s*[[{])/.test(text);
    return fitsALine
      ? shown
      : { ...shown, folded: { preview: previewOf(text), length: text.length } };
  }

  attributes(attributes: Attributes): Attribute[] {
    const shortened = new Set(shortenedKeys(attributes));
    const { first, rest } = this.split(
      "Attributes",
      [...attributes.keys()],
      (keys) => jsonAttributes(attributes, keys),
    );
    return Object.entries(jsonAttributes(attributes, first))
      .sort(([a], [b]) => BY_NAME.compare(a, b))
      .map(([key, value]) => this.attribute(key, textOf(value), shortened.has(key)))
      .concat(rest);
  }

  /**
   * Splits a list into the items that get a row, and one expandable row for each batch of the
   * others.
   */
  split<T>(
    name: string,
    items: readonly T[],
    toJson: (batch: T[]) => unknown,
  ): { first: T[]; rest: Attribute[] } {
    const first = items.slice(0, Math.min(LIST_ROWS, this.#rowsLeft));
    this.#rowsLeft -= first.length;
    const rest: Attribute[] = [];
    for (let from = first.length; from < items.length; from += BATCH) {
      const to = Math.min(items.length, from + BATCH);
      rest.push({
        label: `${name} ${formatCount(from + 1)} to ${formatCount(to)}`,
        src: this.#defer(() => stringifyJson(toJson(items.slice(from, to)))),
        folded: { preview: "Open as JSON" },
      });
    }
    return { first, rest };
  }

  attributed(owner: { attributes: Attributes; droppedAttributes: number }): Attributed {
    return { attributes: this.attributes(owner.attributes), dropped: owner.droppedAttributes };
  }

  #defer(read: () => string): string {
    const query = this.logCount > 0 ? `?logs=${this.logCount}` : "";
    return `${this.address}/values/${this.large.push(read) - 1}${query}`;
  }
}
