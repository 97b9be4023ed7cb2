import type { JSX } from "preact";
import { TryAgain } from "../components/try_again.tsx";
import { useFetched } from "../components/browser/use_fetched.ts";
import { Value, type ValueProps } from "../components/values/value.tsx";

interface ValueViewProps extends Omit<ValueProps, "text"> {
  text?: string;
  /** Where the text is, when it is too large to send with the page. */
  src?: string;
}

/**
 * A recorded value as a JSON tree, as messages or as text.
 *
 * @example
 * <ValueView text='{"order": "A-1001"}' label="Arguments" />
 */
export default function ValueView({ text, src, ...props }: ValueViewProps): JSX.Element {
  const { data = text, error, retry } = useFetched<string>(src, "text");
  if (data !== undefined) return <Value text={data} {...props} />;
  return (
    <div class="value">
      <p class="value-note" role="status">
        {error ? `This value could not be loaded. ${error}` : "Loading a large value…"}{" "}
        {error && <TryAgain retry={retry} />}
        <a href={src}>Open it as text</a>
      </p>
    </div>
  );
}
