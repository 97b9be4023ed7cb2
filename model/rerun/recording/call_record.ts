import type { Call } from "../../compare/calls.ts";
import type { SpanError } from "../../conventions/open_telemetry.ts";
import type { ToolResultPart } from "../../messages/message_parts.ts";
import type { Reply } from "../../wire/call.ts";
import type { CallRequest } from "./call_request.ts";

/** One record of a call. */
export interface CallRecord extends CallRequest {
  /**
   * The call in the trace. For a pause or a resume it is the run, and for an implied tool the model
   * call.
   */
  call: Call;
  /** When it was asked, in nanoseconds since the epoch. */
  time: bigint;
  /**
   * The number of this model call in the recording, from 1. Other calls have that of the next model
   * call.
   */
  number: number;
  /** All the records of this call, itself included. Several layers or SDKs may each make one. */
  records: CallRecord[];
  /** A model's answer. */
  reply: Reply | null;
  error: SpanError | null;
  /** A tool's result, as a later prompt shows it. */
  shown?: ToolResultPart;
  /** A tool call that has no span, and is known only from the prompts. */
  isImplied?: boolean;
}

/** A record with no outcome yet. */
export function recorded(ask: CallRequest, call: Call, time: bigint): CallRecord {
  const record: CallRecord = {
    ...ask,
    call,
    time,
    number: 0,
    records: [],
    reply: null,
    error: null,
  };
  record.records.push(record);
  return record;
}
