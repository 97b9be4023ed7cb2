import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/**
 * A ref for a text field that reports what is typed. Text that an input method is still composing
 * is neither reported nor overwritten. The field follows `value` when that changes.
 */
export function useTypedText(
  value: string,
  onText: (text: string) => void,
): RefObject<HTMLInputElement> {
  const field = useRef<HTMLInputElement>(null);
  const latest = useRef({ onText, text: value });
  latest.current.onText = onText;

  useLayoutEffect(() => {
    const input = field.current!;
    function report(event?: Event): void {
      if ((event as InputEvent | undefined)?.isComposing) return;
      if (input.value !== latest.current.text) {
        latest.current.onText(latest.current.text = input.value);
      }
    }
    input.addEventListener("input", report);
    input.addEventListener("compositionend", report);
    // The user may have typed before the script arrived.
    if (document.activeElement === input) report();
  }, []);

  const shown = useRef(value);
  useLayoutEffect(() => {
    if (value !== shown.current && value !== latest.current.text) {
      field.current!.value = latest.current.text = value;
    }
    shown.current = value;
  }, [value]);
  return field;
}
