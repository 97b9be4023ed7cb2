import { useLayoutEffect } from "preact/hooks";
import "../components/page/base_path.ts";
import { localizeTimes } from "../components/page/local_times.ts";
import { addOverflowTooltips } from "../components/page/overflow_tooltips.ts";
import { restoreFocusOnBack } from "../components/page/restore_focus.ts";

/**
 * Sets up what every page needs, including the parts that only the server renders. It is the page's
 * last island, so once it has hydrated, the controls that need a script can be shown.
 */
export default function PageSetup(): null {
  useLayoutEffect(() => {
    document.documentElement.dataset.hydrated = "";
    localizeTimes();
    addOverflowTooltips();
    restoreFocusOnBack();
  }, []);
  return null;
}
