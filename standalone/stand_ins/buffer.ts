/** The one use that the model makes of Node's `Buffer`: bytes as base64. */
export const Buffer = {
  from: (bytes: Uint8Array): { toString(encoding: "base64"): string } => ({
    toString: () => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")),
  }),
};
