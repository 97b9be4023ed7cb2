import { diffText } from "./diff_text.ts";
import { causesText, groupsText } from "./errors_text.ts";
import { listText } from "./list_text.ts";
import type { Arguments, HintFormat } from "./questions.ts";
import type { Reply } from "./replies.ts";
import { spanText, traceText } from "./show_text.ts";
import { commonText, statsText } from "./stats_text.ts";

/**
 * A reply as text for a terminal or a model. It ends with hints about what to ask next.
 *
 * @example
 * console.log(replyText(await ask("show", args), args, formatHint));
 */
export function replyText(reply: Reply, args: Arguments, formatHint: HintFormat): string {
  switch (reply.kind) {
    case "traces":
      return listText(reply, args, formatHint);
    case "trace":
      return traceText(reply, args, formatHint);
    case "span":
      return spanText(reply, args, formatHint);
    case "errors":
      return causesText(reply, args, formatHint);
    case "errorGroups":
      return groupsText(reply, args, formatHint);
    case "diff":
      return diffText(reply, args, formatHint);
    case "stats":
      return statsText(reply, args, formatHint);
    case "common":
      return commonText(reply, formatHint);
  }
}
