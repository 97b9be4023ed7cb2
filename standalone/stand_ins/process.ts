/** `Pacer` shares a turn between loops until this runs. A page has no other requests to serve. */
export const nextTick = (callback: () => void): void => queueMicrotask(callback);
