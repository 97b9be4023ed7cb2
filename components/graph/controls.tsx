import type { JSX } from "preact";
import { formatCount } from "../../model/text/format.ts";
import { Icon, type IconName } from "../icons.tsx";
import type { RunPlace } from "../../model/views/graph_addresses.ts";
import type { Replay } from "./replay.ts";

interface ControlsProps {
  place: RunPlace;
  count: number;
  replay: Replay;
}

/** The replay's buttons. They are a form, so stepping by hand works without a script. */
export function Controls({ place, count, replay }: ControlsProps): JSX.Element {
  const { index, playing, view, goTo } = replay;

  /** A clicked button gives up the focus, or Space would press it again and not start the replay. */
  const pressed = (action: () => void) => (event: MouseEvent): void => {
    event.preventDefault();
    if (event.detail > 0) (event.currentTarget as HTMLElement).blur();
    action();
  };
  function move(name: string, key: string, icon: IconName, to: number): JSX.Element {
    return (
      <button
        type="submit"
        name="step"
        value={to + 1}
        class="button quiet square"
        aria-label={name}
        title={`${name} (${key})`}
        aria-disabled={to < 0 || to >= count}
        onClick={pressed(icon === "last" ? replay.goToLast : () => goTo(to))}
      >
        <Icon name={icon} />
      </button>
    );
  }

  return (
    <form class="replay-controls" action={`/traces/${place.traceId}`} aria-label="Playback">
      {place.run && <input type="hidden" name="run" value={place.run} />}
      {view && <input type="hidden" name="view" value={view} />}
      <button
        type="button"
        class="button primary needs-script"
        title="Space"
        onClick={pressed(replay.togglePlaying)}
      >
        <Icon name={playing ? "pause" : "play"} />
        {playing ? "Pause" : "Replay"}
      </button>
      <div class="replay-moves">
        {move("First", "Home", "first", 0)}
        {move("Previous", "←", "left", index - 1)}
        {move("Next", "→", "right", index + 1)}
        {move("Last", "End", "last", count - 1)}
      </div>
      <input
        type="range"
        class="replay-scrubber needs-script"
        aria-label="Position in the run"
        min={1}
        max={Math.max(count, 1)}
        value={index + 1}
        style={`--progress:${count > 1 ? index / (count - 1) : 0}`}
        onInput={(event) => goTo(event.currentTarget.valueAsNumber - 1, true)}
      />
      <span class="replay-position number" role="status">
        <span class="visually-hidden">Step</span> {formatCount(index + 1)}
        <span class="faint">{` of ${formatCount(count)}`}</span>
      </span>
    </form>
  );
}
