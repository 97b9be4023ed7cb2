// What the parts of one rerun share, and where in the code it is.
import { type Context, context, createContextKey } from "@opentelemetry/api";
import type { CallRequest } from "../../model/rerun/recording/call_request.ts";
import type { Place } from "../../model/rerun/matching/find_match.ts";
import type { CallRecord } from "../../model/rerun/recording/call_record.ts";
import type { Replay } from "../../model/rerun/replay.ts";
import { runIn } from "../../tracing/observe/observe.ts";
import type { RerunOptions } from "./options.ts";

export interface Rerun {
  replay: Replay;
  options: RerunOptions;
  /** The names of the tools that the graphs of this rerun hold. */
  graphTools: Set<string>;
  /** The tools whose results have been replaced. */
  replaced: Set<string>;
}

const RERUN = createContextKey("nodeartifact rerun");
const PLACE = createContextKey("nodeartifact rerun place");

/** The rerun that answers the calling code's requests. There is none inside a real call. */
export function activeRerun(): Rerun | undefined {
  return context.active().getValue(RERUN) as Rerun | undefined;
}

export function withRerun(active: Context, rerun: Rerun): Context {
  return active.setValue(RERUN, rerun);
}

/** Makes an allowed call outside the rerun, so that no layer below it intercepts it again. */
export function outsideRerun<T>(call: () => T): T {
  return runIn(context.active().deleteValue(RERUN), call);
}

/** Where in the code the caller is, or `undefined` outside every span of the rerun. */
export function placeIn(active = context.active()): Place | undefined {
  return active.getValue(PLACE) as Place | undefined;
}

export function withPlace(active: Context, place: Place | undefined): Context {
  return active.setValue(PLACE, place);
}

/**
 * Matches a call now, while the order of calls is known. The returned function gives the record,
 * gives `null` for a real call, or throws the reason why the rerun has stopped.
 */
export function reserve(take: () => CallRecord | null): () => CallRecord | null {
  try {
    const record = take();
    return () => record;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

export function take({ replay }: Rerun, asked: CallRequest): CallRecord | null {
  return replay.take(asked, placeIn());
}
