const LINE_MARKS = /^(?:#{1,6} |```.*|> |[|:-][ |:-]{2,}$)/gm;
const LINK = /!?\[([^\]\n]{1,200})\]\(http[^\s)]*\)/g;
const EMPHASIS = /(?<![\w*`])(\*\*|[*_`])(?![\s*_])([^\n]{1,200}?)(?<![\s*_])\1(?![\w*`])/g;
const LIST_ITEM = /^ *[-*+] (.+)$/gm;
const TABLE_ROW = /^\|(.*)\|$/gm;

/**
 * Removes the commonest Markdown syntax, which is only noise when a text is shown on one line.
 *
 * @example
 * withoutMarks("## It has **shipped**"); // "It has shipped"
 */
export function withoutMarks(text: string): string {
  return text.replace(LINE_MARKS, "").replace(LINK, "$1").replace(EMPHASIS, "$2")
    .replace(LIST_ITEM, (_, item) => /[.!?:;,]$/.test(item) ? item : `${item};`)
    .replace(TABLE_ROW, (_, cells) => `${cells.trim().replaceAll(" | ", ", ")};`);
}
