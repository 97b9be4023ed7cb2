// Keeps values from one page to the next in the same tab. A browser may refuse storage or run out
// of it, and the pages then work without it.
import { site } from "../../model/views/site.ts";

/** Under a sub-path, other applications use the same storage. */
const ownKey = (key: string): string => `nodeartifact${site.basePath} ${key}`;

export function remember(key: string, value: unknown): void {
  withStorage((storage) =>
    value === undefined
      ? storage.removeItem(ownKey(key))
      : storage.setItem(ownKey(key), JSON.stringify(value))
  );
}

export function recall<T>(key: string): T | undefined {
  return withStorage((storage) => JSON.parse(storage.getItem(ownKey(key)) ?? "null") ?? undefined);
}

export function forgetAll(): void {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(ownKey(""))) storage.removeItem(key);
  });
}

function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
