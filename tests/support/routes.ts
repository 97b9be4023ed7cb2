import { manifest } from "../../build/manifest.ts";
import { spanId, traceId } from "./spans.ts";

/** A path for each route of the server. Its parameters name span 1 of trace 1. */
export function routePaths() {
  return Object.keys(manifest.routes).filter((file) => !/\b_/.test(file)).map((file) =>
    `/${file}`.replace(/\/\(\w+\)|\/index$/g, "").replace("[spanId]", spanId(1))
      .replace(/\[\w+\]/g, traceId(1)) || "/"
  );
}
