import type { VNode } from "preact";
import { formatScore } from "../../model/scores/score.ts";
import { nameTerm } from "../../model/search/terms.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";

const SHOWN = 3;

/**
 * A row's scores, tags and user. Tab skips these links, because the filter menus offer the same
 * searches.
 */
export function RowFacts(
  { scores, tags, user }: Pick<Summary, "scores" | "tags" | "user">,
): VNode | null {
  const named = Object.entries(scores).map(([name, score]) => `${name} ${formatScore(score)}`);
  if (user === null && tags.length + named.length === 0) return null;
  const rest = [...named.slice(SHOWN), ...tags.slice(SHOWN)];
  return (
    <span class="trace-facts">
      {named.slice(0, SHOWN).map((score) => (
        <span key={score} class="badge trace-score">{score}</span>
      ))}
      {tags.slice(0, SHOWN).map((tag) => (
        <a
          key={tag}
          class="badge"
          href={listAddress(nameTerm("tag", tag))}
          title={`Tag ${tag}`}
          tabIndex={-1}
        >
          <span class="truncate">{tag}</span>
        </a>
      ))}
      {rest.length > 0 && <span class="badge" title={rest.join(", ")}>+{rest.length}</span>}
      {user !== null && (
        <a
          class="badge trace-user"
          href={listAddress(nameTerm("user", user))}
          title={`User ${user}`}
          tabIndex={-1}
        >
          <Icon name="user" />
          <span class="truncate">{user}</span>
        </a>
      )}
    </span>
  );
}
