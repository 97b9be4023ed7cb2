import type { Span } from "@opentelemetry/api";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import type { CallKind } from "../../model/rerun/recording/call_request.ts";
import { RerunError } from "../../model/rerun/errors.ts";
import { checkRecording } from "../../model/rerun/recording/check_recording.ts";
import { readRecording } from "../../model/rerun/recording/recording.ts";
import { spansInFiles } from "../../server/files/spans_in_files.ts";
import { scrubSpan } from "../../tracing/export/scrub.ts";
import { DEFAULT_CAPTURE } from "../../tracing/values/capture.ts";
import { describeError } from "../../tracing/warn.ts";
import { replaceFile } from "../replace_file.ts";
import type { Location } from "./source.ts";

/** The path to save the new run to. `true` means the recording's own file. */
export function savePathOf({ paths }: Location, save?: boolean | string | URL): string | undefined {
  if (save !== true) return save instanceof URL ? fileURLToPath(save) : save || undefined;
  if (paths?.length === 1) return paths[0];
  throw new TypeError(
    "Cannot save the rerun: the recording is not one file, so name one to save as",
  );
}

/** Finished spans as OTLP JSON Lines, with their secrets masked. */
export function toJsonLines(spans: readonly (Span | ReadableSpan)[]): Buffer {
  const lines = (spans as ReadableSpan[]).filter(({ ended }) => ended).flatMap((
    span,
  ) => [
    JsonTraceSerializer.serializeRequest([scrubSpan(span, span.resource, DEFAULT_CAPTURE)])!,
    Buffer.from("\n"),
  ]);
  return Buffer.concat(lines);
}

/**
 * Writes a run as a recording. The file is replaced whole, and only by one that can be run again.
 *
 * @throws {RerunError}
 */
export async function saveRun(
  path: string,
  lines: Buffer,
  kinds: readonly CallKind[],
): Promise<void> {
  try {
    checkRecording(await readRecording(await spansInFiles([() => Readable.from([lines])])), kinds);
    await replaceFile(path, path.endsWith(".gz") ? gzipSync(lines) : lines);
  } catch (cause) {
    throw new RerunError(`Cannot save the new run as ${path}: ${describeError(cause).message}.`, {
      cause,
    });
  }
}
