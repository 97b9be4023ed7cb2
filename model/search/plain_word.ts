import type { Condition } from "./filter.ts";
import { foldCase, foldLine } from "./fold.ts";

/**
 * The condition of a plain word or phrase, which must be folded already. A trace passes if the word
 * is in its question, name, thread, service, id or status. A search may test a million traces, so
 * whatever depends only on the word is decided here.
 */
export function hasWord(word: string): Condition {
  // Putting a text on one line changes only its whitespace, which matters only to a phrase.
  const fold = /\s/.test(word) ? foldLine : foldCase;
  const isIn = (text: string | null): boolean => text !== null && fold(text).includes(word);
  const [isInName, isInService] = [withLastAnswer(isIn), withLastAnswer(isIn)];
  const mayBeInId = /^[\da-f]*$/.test(word);
  return (trace) =>
    isInName(trace.name) || isInService(trace.service) ||
    foldCase(trace.input ?? "").includes(word) || isIn(trace.thread) ||
    (mayBeInId && trace.traceId.includes(word)) || trace.status.includes(word);
}

/** Remembers the last answer, because neighbouring traces mostly have one name and one service. */
function withLastAnswer(test: (text: string | null) => boolean): typeof test {
  let lastText: string | null | undefined;
  let answer = false;
  return (text) => {
    if (text !== lastText) answer = test(lastText = text);
    return answer;
  };
}
