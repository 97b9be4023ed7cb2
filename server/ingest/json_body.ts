import { InvalidInputError } from "../../model/text/input.ts";
import { HttpError } from "../http/route.ts";
import { parseJsonText } from "../otlp/json_text.ts";
import { withBody } from "./body.ts";

/**
 * Hands a request's JSON to `use`, within the receiver's limits: under load the request waits.
 *
 * @throws {HttpError} 415 unless it is JSON, which a page of another site cannot send unasked.
 */
export async function withJson<T>(req: Request, use: (value: unknown) => Promise<T>): Promise<T> {
  if (!/^application\/json\s*(?:;|$)/i.test(req.headers.get("content-type") ?? "")) {
    throw new HttpError(415, "Content-Type must be application/json.");
  }
  try {
    return await withBody(req, (body) => use(parseJsonText(body.toString())));
  } catch (error) {
    throw error instanceof InvalidInputError ? new HttpError(400, error.message) : error;
  }
}
