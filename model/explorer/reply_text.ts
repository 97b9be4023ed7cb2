import { diffText } from "./diff_text.ts";
import { causesText, groupsText } from "./errors_text.ts";
import { listText } from "./list_text.ts";
import type { Arguments, Voice } from "./questions.ts";
import type { Reply } from "./replies.ts";
import { spanText, traceText } from "./show_text.ts";
import { commonText, statsText } from "./stats_text.ts";

/**
 * A reply as text for a terminal or a model. It ends with what to ask next, in the reader's voice.
 *
 * @example
 * console.log(replyText(await ask("show", args), args, voice));
 */
export function replyText(reply: Reply, args: Arguments, voice: Voice): string {
  switch (reply.kind) {
    case "traces":
      return listText(reply, args, voice);
    case "trace":
      return traceText(reply, args, voice);
    case "span":
      return spanText(reply, args, voice);
    case "errors":
      return causesText(reply, args, voice);
    case "errorGroups":
      return groupsText(reply, args, voice);
    case "diff":
      return diffText(reply, args, voice);
    case "stats":
      return statsText(reply, args, voice);
    case "common":
      return commonText(reply, voice);
  }
}
