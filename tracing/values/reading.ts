let depth = 0;

/**
 * Runs work that may call the user's getters, `toJSON` or redactor, without tracing those calls.
 */
export function reading<T>(work: () => T): T {
  depth++;
  try {
    return work();
  } finally {
    depth--;
  }
}

/**
 * Whether the library is reading a value. Tracing the calls made for that would recurse for ever.
 */
export function isReading(): boolean {
  return depth > 0;
}
