/** Ids, and numbers other than HTTP's error codes, which tell one error from another. */
const VARYING = /(?<![\w-])(?![45]\d\d(?![\w-]|\.\d))[\w-]*\d[\w-]*(?:\.\d\w*)*/g;

/** What errors of one kind have in common: the message, with `*` for its numbers and ids. */
export function errorPattern(error: string): string {
  return error.replace(VARYING, "*");
}
