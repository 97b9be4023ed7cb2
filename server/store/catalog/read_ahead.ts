/** Reads some items at a time. The database works on the next read while the caller uses the last. */
export async function* readAhead<Item, Read>(
  items: readonly Item[],
  size: number,
  read: (some: Item[]) => Promise<Read>,
): AsyncGenerator<Read> {
  const begin = (at: number): Promise<Read> | undefined => {
    const reading = at < items.length ? read(items.slice(at, at + size)) : undefined;
    // A failure is thrown when this read is awaited, and ignored if the caller has stopped by then.
    reading?.catch(() => {});
    return reading;
  };
  for (let at = 0, next = begin(0); next;) {
    const last = await next;
    next = begin(at += size);
    yield last;
  }
}
