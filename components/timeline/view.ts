import { useEffect, useRef, useState } from "preact/hooks";
import { pageQuery } from "../browser/mod.ts";
import { timelineAddress, withParams } from "../../model/views/addresses.ts";
import { withBase } from "../../model/views/site.ts";
import { type Filter, KINDS } from "./rows.ts";
import { type Sort, SORTS } from "./sorting.ts";
import type { Range } from "./zoom.ts";

/** What the timeline's URL holds. */
export interface View extends Filter {
  span: string | null;
  zoom: Range | null;
  sort: Sort;
  /** Whether the time and cost table is shown in place of the spans. */
  totals: boolean;
}

type ChangeView = (change: Partial<View>, history?: "push") => void;

export function readView(query: URLSearchParams): View {
  const kind = query.get("show") ?? "";
  const sort = query.get("sort") ?? "";
  const zoom = /^(\d{1,19})-(\d{1,19})$/.exec(query.get("zoom") ?? "");
  return {
    span: query.get("span"),
    text: query.get("filter") ?? "",
    kind: Object.hasOwn(KINDS, kind) ? kind as View["kind"] : "all",
    duration: query.get("duration") ?? "",
    of: query.get("of") ?? "",
    sort: Object.hasOwn(SORTS, sort) ? sort as Sort : "tree",
    totals: query.get("view") === "totals",
    zoom: zoom && [Number(zoom[1]), Number(zoom[2])],
  };
}

export function viewAddress(traceId: string, view: View): string {
  const { span, text, kind, duration, of, sort, totals, zoom } = view;
  return withParams(timelineAddress(traceId), {
    view: totals && "totals",
    span,
    filter: text,
    show: kind !== "all" && kind,
    duration,
    of,
    sort: sort !== "tree" && sort,
    zoom: zoom?.join("-"),
  });
}

/** Browsers refuse to change the address as often as a held key or a wheel would. */
const ADDRESS_DELAY_MS = 120;

/** The view, kept in step with the address bar and the back button. */
export function useView(traceId: string, initial: View): [View, ChangeView] {
  const [view, setView] = useState(initial);
  const latest = useRef(view);
  const timer = useRef<ReturnType<typeof setTimeout>>();
  const replaceAddress = (): void =>
    history.replaceState(null, "", withBase(viewAddress(traceId, latest.current)));

  useEffect(() => {
    const readAddress = (): void => {
      clearTimeout(timer.current);
      setView(latest.current = readView(pageQuery()));
    };
    addEventListener("popstate", readAddress);
    return () => {
      clearTimeout(timer.current);
      removeEventListener("popstate", readAddress);
    };
  }, []);

  return [view, (change, mode) => {
    clearTimeout(timer.current);
    const before = viewAddress(traceId, latest.current);
    if (mode === "push") replaceAddress();
    setView(latest.current = { ...latest.current, ...change });
    const after = viewAddress(traceId, latest.current);
    if (mode === "push" && after !== before) history.pushState(null, "", withBase(after));
    else timer.current = setTimeout(replaceAddress, ADDRESS_DELAY_MS);
  }];
}
