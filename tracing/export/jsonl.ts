import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { closeSync, constants, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { toFileLine } from "../scores/carrier.ts";
import type { Exporter } from "./exporter.ts";
import { bySession } from "./sessions.ts";

const PLAIN_NAME = /^(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[\w-][\w.-]{0,199}$/i;
const NEWLINE = Buffer.from("\n");
// `O_NOFOLLOW` keeps a symbolic link in a shared folder from redirecting the write.
const APPEND = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND |
  (constants.O_NOFOLLOW ?? 0);

/**
 * A session's file name. An id that is not a safe name is cleaned, and gets a hash to stay unique.
 */
function sessionFileName(session: string): string {
  if (PLAIN_NAME.test(session)) return `${session}.jsonl`;
  const hash = createHash("sha256").update(session, "utf16le").digest("hex").slice(0, 16);
  return `${session.replace(/[^\w-]+/g, "_").slice(0, 100)}-${hash}.jsonl`;
}

/** Appends each span to its session's file, as one line of OTLP JSON. */
export function jsonlExporter(directory: string): Exporter {
  const folder = resolve(directory);
  return {
    ...lineWriter(folder, (span) => JsonTraceSerializer.serializeRequest([span])!),
    scores: lineWriter(folder, toFileLine),
  };
}

function lineWriter(folder: string, toLine: (span: ReadableSpan) => Uint8Array): Exporter {
  // The write is synchronous, so that a dying process neither cuts a line short nor writes it
  // twice.
  const sendNow = (spans: ReadableSpan[]): void => {
    mkdirSync(folder, { recursive: true });
    for (const [session, group] of bySession(spans)) {
      const lines = group.flatMap((span) => [toLine(span), NEWLINE]);
      const file = openSync(join(folder, sessionFileName(session)), APPEND, 0o600);
      try {
        writeFileSync(file, Buffer.concat(lines));
      } finally {
        closeSync(file);
      }
    }
  };
  return { name: folder, sendNow, send: (spans) => Promise.resolve(sendNow(spans)) };
}
