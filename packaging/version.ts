import manifest from "../package.json" with { type: "json" };

/** The version of every package. The build writes the value in place of this module. */
export const VERSION: string = manifest.version;
