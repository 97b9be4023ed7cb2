import { createContext } from "preact";

export const ON_SERVER = typeof document === "undefined";

/**
 * True inside a closed `<details>` on the server. Only a reader without scripts ever sees that
 * content, because the browser renders it anew when it is opened. So values there stay plain text,
 * which is many times smaller and quicker to render than a tree.
 */
export const Collapsed = createContext(false);
