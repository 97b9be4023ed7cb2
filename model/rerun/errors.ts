/** A rerun cannot begin or go on: the recording is unfit, or something real would have to happen. */
export class RerunError extends Error {
  override name = "RerunError";
}

/** The code asked for something that the recording does not have, or left a recorded call unmade. */
export class DivergenceError extends RerunError {
  override name = "DivergenceError";
}
