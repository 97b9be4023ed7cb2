import { useLayoutEffect } from "preact/hooks";
import { offerCutText } from "./page/cut_text.ts";
import { keepKeyboardPlace } from "./page/keyboard_place.ts";
import { localizeTimes } from "./page/local_times.ts";

/** What the script does for every page, also for the parts that only the server draws. */
export default function WholePage(): null {
  useLayoutEffect(() => {
    localizeTimes();
    offerCutText();
    keepKeyboardPlace();
  }, []);
  return null;
}
