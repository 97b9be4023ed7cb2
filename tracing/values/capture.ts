import { maskText, REDACTED } from "../secrets/mask.ts";
import { guarded } from "../warn.ts";
import { reading } from "./reading.ts";

/** What a trace keeps of the values that pass through an agent. */
export interface CaptureOptions {
  /** `false` leaves out inputs, outputs, states, messages and error texts. Default: `true`. */
  captureContent?: boolean;
  /** `false` turns off the built-in masking of secrets. Default: `true`. */
  maskSecrets?: boolean;
  /**
   * Rewrites each recorded string, after the built-in masking. `key` is the property or attribute
   * that holds it.
   *
   * @example
   * ```ts
   * configure({ redact: (text) => text.replace(/\S+@\S+/g, "[email]") });
   * ```
   */
  redact?: (text: string, key: string) => string;
  /** The size in UTF-8 bytes above which a value is shortened. Default: 4 MiB. At least 256. */
  maxValueBytes?: number;
}

/** Capture options with the defaults filled in. */
export interface Capture {
  redactors: NonNullable<CaptureOptions["redact"]>[];
  captureContent: boolean;
  maskSecrets: boolean;
  maxValueBytes: number;
}

/** The options' names. It is a record, so that the compiler notices one that is not listed. */
export const CAPTURE_OPTIONS: Record<keyof CaptureOptions, true> = {
  captureContent: true,
  maskSecrets: true,
  redact: true,
  maxValueBytes: true,
};

/** Values up to this size are names and ids, which are never cut. */
export const MIN_VALUE_BYTES = 256;

/** What is captured when nobody says otherwise. */
export const DEFAULT_CAPTURE: Capture = {
  captureContent: true,
  maskSecrets: true,
  maxValueBytes: 4 * 2 ** 20,
  redactors: [],
};

/** Throws for an invalid option. */
export function checkCaptureOptions({ maxValueBytes, redact }: CaptureOptions): void {
  if (maxValueBytes !== undefined && !(maxValueBytes >= MIN_VALUE_BYTES)) {
    throw new RangeError(
      `Cannot trace: maxValueBytes must be at least ${MIN_VALUE_BYTES}, not ${maxValueBytes}`,
    );
  }
  if (redact !== undefined && typeof redact !== "function") {
    throw new TypeError(`Cannot trace: redact must be a function, not ${typeof redact}`);
  }
}

/**
 * Merges `options` into `base`. A redactor is added to those of `base`, and never replaces them.
 */
export function mergeCapture(base: Capture, options: CaptureOptions): Capture {
  const {
    captureContent = base.captureContent,
    maskSecrets = base.maskSecrets,
    maxValueBytes = base.maxValueBytes,
    redact,
  } = options;
  const redactors = !redact || base.redactors.includes(redact)
    ? base.redactors
    : [...base.redactors, redact];
  const same = captureContent === base.captureContent && maskSecrets === base.maskSecrets &&
    maxValueBytes === base.maxValueBytes && redactors === base.redactors;
  return same ? base : { captureContent, maskSecrets, maxValueBytes, redactors };
}

/** Masks and redacts one string. A redactor that fails hides the whole string. */
export function cleanText(text: string, key: string, { maskSecrets, redactors }: Capture): string {
  let clean = maskSecrets ? maskText(text) : text;
  for (const redact of redactors) {
    const redacted = guarded("run the redactor", () => reading(() => redact(clean, key)));
    if (typeof redacted !== "string") return REDACTED;
    clean = redacted;
  }
  return clean;
}
