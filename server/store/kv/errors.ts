/** The database cannot be used as it is, and trying again will not help. */
export class UnusableDatabaseError extends Error {
  override name = "UnusableDatabaseError";
}

/** The database failed for now: a full disk, a lost connection, too many writers. */
export class StoreUnavailableError extends Error {
  override name = "StoreUnavailableError";
}

/** Some of the database cannot be read. The rest of it can, and trying again will not help. */
export class DamagedError extends Error {
  override name = "DamagedError";

  constructor(options?: ErrorOptions) {
    super(
      'That part of the database is damaged. "nodeartifact backup FILE" saves the rest.',
      options,
    );
  }
}

/** Deno KV refused a write for its size. Nothing was written. */
export class WriteTooLargeError extends Error {
  override name = "WriteTooLargeError";
}

/** A trace was deleted while it was being read. */
export class DeletedError extends Error {
  override name = "DeletedError";
  override message = "The trace has been deleted.";
}

/** For a read that has nothing to do once its trace is gone. */
export function unlessDeleted(error: unknown): undefined {
  if (!(error instanceof DeletedError)) throw error;
}
