import { OtlpError } from "../otlp/errors.ts";
import { DamagedError, DeletedError, StoreUnavailableError } from "../store/kv/errors.ts";
import { HttpError } from "./route.ts";

/** Seconds after which a sender should try again. */
export const RETRY_AFTER: HeadersInit = { "retry-after": "1" };

/** Chooses the status and message for an error. Only unexpected errors are logged. */
export function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof OtlpError) {
    return new HttpError(400, `Cannot read the request: ${error.message}`);
  }
  if (error instanceof DeletedError) return new HttpError(404, error.message);
  if (error instanceof DamagedError) return new HttpError(500, error.message);
  if (error instanceof StoreUnavailableError) return new HttpError(503, error.message, RETRY_AFTER);
  // The list cancels its search at every keystroke, so this is no fault.
  if (error instanceof DOMException && error.name === "AbortError") {
    return new HttpError(400, "The request was cancelled.");
  }
  console.error(error);
  return new HttpError(500, "The server failed to answer. Its log has the cause.");
}
