/** The database cannot be used as it is, and trying again will not help. */
export class UnusableDatabaseError extends Error {
  override name = "UnusableDatabaseError";
}

/** The database failed for now: a full disk, a lost connection, too many writers. */
export class StoreUnavailableError extends Error {
  override name = "StoreUnavailableError";
}

/** Deno KV refused a write for its size. Nothing was written. */
export class WriteTooLargeError extends Error {
  override name = "WriteTooLargeError";
}
