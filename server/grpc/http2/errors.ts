// The error codes of RFC 9113, section 7.
export const NO_ERROR = 0;
export const PROTOCOL_ERROR = 1;
export const FLOW_CONTROL_ERROR = 3;
export const STREAM_CLOSED = 5;
export const FRAME_SIZE_ERROR = 6;
export const REFUSED_STREAM = 7;
export const COMPRESSION_ERROR = 9;

/** The peer broke the protocol. The connection ends with a GOAWAY frame that gives the reason. */
export class ConnectionError extends Error {
  override name = "ConnectionError";

  constructor(message: string, readonly code: number = PROTOCOL_ERROR) {
    super(message);
  }
}

/** One request cannot go on. Its stream is reset, and the other streams are not affected. */
export class StreamError extends Error {
  override name = "StreamError";

  constructor(readonly code: number = PROTOCOL_ERROR) {
    super(`The stream is reset with error code ${code}.`);
  }
}

/** The peer speaks another protocol altogether, such as TLS or HTTP/1. */
export class NotHttp2Error extends Error {
  override name = "NotHttp2Error";
}
