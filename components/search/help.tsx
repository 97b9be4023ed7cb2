import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "../icons.tsx";
import { onDemand } from "../on_demand.ts";

/** The last term, if it could be the start of a filter that has no value yet. */
const FILTER_PREFIX = /(?<=(?:^|\s)-?)(?:[a-z.]{2,}:?|(?:meta|score)\.[^\s:"]+:)$/;

const examples = onDemand(() => import("./examples.tsx"));

/**
 * Shows the search syntax under the field: all of it on request or on a click in the empty field,
 * and the matching filters while one is being typed. It must be inside the field's form.
 */
export function SearchHelp(
  { field, text }: { field: RefObject<HTMLInputElement>; text: string },
): VNode {
  const [mode, setMode] = useState<"closed" | "typing" | "all">("closed");

  useLayoutEffect(() => {
    const input = field.current!;
    const form = input.form!;
    const isInside = (target: EventTarget | null): boolean => form.contains(target as Node);
    // Focus alone does not open the help, so that Tab does not have to pass through all its
    // examples.
    for (const type of ["click", "input"]) input.addEventListener(type, () => setMode("typing"));
    form.addEventListener("submit", () => setMode("closed"));
    form.addEventListener(
      "focusout",
      (event) => isInside(event.relatedTarget) || setMode("closed"),
    );
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !form.querySelector(".search-help")) return;
      // Escape would also empty the field.
      event.preventDefault();
      input.focus();
      setMode("closed");
    });
  }, []);

  const prefix =
    mode === "typing" && text.split('"').length % 2 === 1 && FILTER_PREFIX.exec(text)?.[0] ||
    "";
  const showsAll = mode === "all" || (mode === "typing" && text.trim() === "");
  const Examples = examples.use(mode !== "closed");

  // Safari does not focus a button that is clicked, which would look like leaving the form.
  const keepFocus = (event: Event): void => event.preventDefault();
  return (
    <>
      <button
        type="button"
        class="button quiet square search-help-button needs-script"
        aria-label="Search syntax"
        title="Search syntax"
        aria-expanded={showsAll}
        onMouseDown={keepFocus}
        onClick={({ currentTarget }) => {
          currentTarget.focus();
          setMode(showsAll ? "closed" : "all");
        }}
      >
        <Icon name="filter" />
      </button>
      {Examples && (
        <Examples
          {...{ field, showsAll, prefix, keepFocus }}
          close={() => setMode("closed")}
        />
      )}
    </>
  );
}
