/** The keys and indexes that lead to a place in a JSON value. */
export type Path = readonly (string | number)[];

/**
 * A path as it is written in JavaScript.
 *
 * @example
 * formatPath(["messages", 0, "tool name"]); // 'messages[0]["tool name"]'
 */
export function formatPath(path: Path): string {
  return path.map((key, index) => {
    const isName = typeof key === "string" && /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(key);
    return isName ? (index > 0 ? `.${key}` : key) : `[${JSON.stringify(key)}]`;
  }).join("");
}
