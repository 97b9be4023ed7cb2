/** The database cannot be used as it is, and trying again will not help. */
export class UnusableDatabaseError extends Error {
  override name = "UnusableDatabaseError";
}

/**
 * The database has failed temporarily, as with a full disk, a lost connection or too many writers.
 */
export class StoreUnavailableError extends Error {
  override name = "StoreUnavailableError";
}

export class DiskFullError extends StoreUnavailableError {
  constructor(options?: ErrorOptions) {
    super("The database's disk is full. Delete some traces, or set --max-size.", options);
  }
}

/** Some of the database cannot be read. The rest of it can, and trying again will not help. */
export class DamagedError extends Error {
  override name = "DamagedError";

  constructor(options?: ErrorOptions) {
    super(
      'A part of the database is damaged. "nodeartifact backup FILE" saves the rest.',
      options,
    );
  }
}

/** A page of the catalog was found damaged. Its rows are made again by the next sync. */
export class LostPageError extends StoreUnavailableError {
  override message = "A damaged part of the list of traces is being made again. Try again.";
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

/**
 * A `catch` handler that gives `undefined` if the trace was deleted, and rethrows any other error.
 */
export function unlessDeleted(error: unknown): undefined {
  if (!(error instanceof DeletedError)) throw error;
}
