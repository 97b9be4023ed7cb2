import manifest from "../package.json" with { type: "json" };

/** The version of every package. The build replaces this module with the value. */
export const VERSION: string = manifest.version;
