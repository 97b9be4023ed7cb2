import { useLayoutEffect } from "preact/hooks";
import { offerCutText } from "../components/page/overflow_tooltips.ts";
import { keepKeyboardPlace } from "../components/page/restore_focus.ts";
import { localizeTimes } from "../components/page/local_times.ts";

/** What the script does for every page, also for the parts that only the server draws. */
export default function WholePage(): null {
  useLayoutEffect(() => {
    localizeTimes();
    offerCutText();
    keepKeyboardPlace();
  }, []);
  return null;
}
