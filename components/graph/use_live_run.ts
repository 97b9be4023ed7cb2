import { useEffect, useState } from "preact/hooks";
import { dataAddress, type RunPlace } from "../../model/views/graph_addresses.ts";
import type { LiveUpdate, RunOutline } from "./replay_data.ts";
import type { Following } from "./run_title.tsx";
import type { Heading } from "../trace/heading.tsx";
import { site } from "../../model/views/site.ts";
import { follow } from "../browser/follow.ts";

export interface InitialRun {
  place: RunPlace;
  heading: Heading;
  outline: RunOutline;
  /** The store version to follow the run from, while it is going. */
  followFrom?: number;
}

/** The trace's heading and its run as they stand, kept up to date while the run is going. */
export function useLiveRun(
  { place, heading, outline, followFrom }: InitialRun,
): { heading: Heading; run: RunOutline; following: Following; presence?: "followed" | "deleted" } {
  const [latest, setLatest] = useState({ heading, run: outline });
  const [following, setFollowing] = useState<Following | "deleted">(
    followFrom === undefined || site.file ? "no" : "live",
  );
  useEffect(() => {
    if (followFrom === undefined) return;
    return follow(dataAddress(place, "live"), followFrom, {
      spans: ({ heading, graph }: LiveUpdate) =>
        setLatest(({ run }) => ({ heading, run: graph ?? run })),
      end: ({ status }: { status?: string | null }) => setFollowing(status ? "no" : "deleted"),
      idle: () => setFollowing("idle"),
    });
  }, []);
  // A stalled trace, or one that lacks its root span, is followed too, but shows no "Live" badge.
  const { status, labels } = latest.heading.summary;
  const isActive = status === "running" && (following === "idle" || !labels.includes("stalled"));
  return {
    ...latest,
    following: isActive && following !== "deleted" ? following : "no",
    presence: following === "deleted" ? following : following === "live" ? "followed" : undefined,
  };
}
