import { useEffect, useState } from "preact/hooks";
import { dataAddress, type RunPlace } from "../../components/graph/addresses.ts";
import type { LiveUpdate, RunOutline } from "../../components/graph/replay_data.ts";
import type { Following } from "../../components/graph/run_title.tsx";
import { follow } from "../live/follow.ts";

/** The run as it stands, kept up to date from the store version `from`, if there is one. */
export function useLiveRun(
  place: RunPlace,
  outline: RunOutline,
  from: number | undefined,
): { run: RunOutline; following: Following } {
  const [run, setRun] = useState(outline);
  const [following, setFollowing] = useState<Following>(from === undefined ? "no" : "live");
  useEffect(() => {
    if (from === undefined) return;
    return follow(dataAddress(place, "live"), from, {
      spans: ({ graph }: LiveUpdate) => graph && setRun(graph),
      end: ({ status }: { status: string | null }) => setFollowing(status ? "no" : "deleted"),
      idle: () => setFollowing("idle"),
    });
  }, []);
  return { run, following };
}
