import { HttpError } from "../../server/http/route.ts";

export function pickerFor(): never {
  throw new HttpError(404, "A shared file has no list of runs to pick from.");
}
