// What a tab keeps from one page to the next. A browser may refuse storage, or have no more room,
// and then the pages work without it.

export function remember(key: string, value: unknown): void {
  withStorage((storage) =>
    value === undefined ? storage.removeItem(key) : storage.setItem(key, JSON.stringify(value))
  );
}

export function recall<T>(key: string): T | undefined {
  return withStorage((storage) => JSON.parse(storage.getItem(key) ?? "null") ?? undefined);
}

export function forgetAll(): void {
  withStorage((storage) => storage.clear());
}

function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
