let depth = 0;

/** Runs the user's getters, `toJSON` or redactor for the library's sake. */
export function reading<T>(work: () => T): T {
  depth++;
  try {
    return work();
  } finally {
    depth--;
  }
}

/** Whether the calls being made are the library's own. Tracing those would never end. */
export function isReading(): boolean {
  return depth > 0;
}
