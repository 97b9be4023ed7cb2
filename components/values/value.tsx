import type { JSX } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { withoutImages } from "../../model/text/embedded_images.ts";
import { parseJson } from "../../model/text/json.ts";
import { Icon } from "../icons.tsx";
import { Collapsed } from "./collapsed.ts";
import { CopyAction } from "./copy_action.tsx";
import { Shortened } from "./tree/shortening.ts";
import { sizeOf } from "./tree/nodes.ts";
import { TreeRows } from "./tree/rows.tsx";
import { useTree } from "./tree/use_tree.ts";
import { ValueToolbar } from "./value_toolbar.tsx";

export interface ValueProps {
  /** JSON, or else plain text. */
  text: string;
  /** Names the value to assistive technology. It is not shown. */
  label: string;
  /** The sender left part of it out. */
  shortened?: boolean;
  /** If this is set, a short value has no search toolbar. */
  compact?: boolean;
}

const SHORT_TEXT = 1000;

/** A recorded value as a JSON tree, as messages or as text. */
export function Value(props: ValueProps): JSX.Element {
  return useContext(Collapsed)
    ? (
      <div class="plain-text mono" role="group" aria-label={props.label}>
        {withoutImages(props.text)}
      </div>
    )
    : <ValueTree {...props} />;
}

function ValueTree({ text, label, shortened, compact }: ValueProps): JSX.Element {
  const json = useMemo(() => parseJson(text), [text]);
  const value = json === undefined ? text : json;
  const tree = useTree(value);
  const searchable = text.length > SHORT_TEXT || (!compact && sizeOf(value) > 0);
  return (
    <div class="value" role="group" aria-label={label}>
      {searchable
        ? <ValueToolbar tree={tree} text={text} label={label} />
        : sizeOf(value) === 0 && <CopyAction label={`Copy ${label}`} text={() => text} />}
      {shortened && (
        <p class="value-note">
          <Icon name="info" />
          {json === undefined
            ? "Shortened by the sender: the end is cut off."
            : "Shortened by the sender: some items or texts are left out."}
        </p>
      )}
      <div class="value-body" tabIndex={searchable ? 0 : undefined}>
        <Shortened.Provider value={shortened ?? false}>
          <TreeRows tree={tree} Value={Value} />
        </Shortened.Provider>
      </div>
    </div>
  );
}
