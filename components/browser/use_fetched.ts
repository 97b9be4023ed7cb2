import { useEffect, useState } from "preact/hooks";
import { requestOk } from "./mod.ts";

export interface Fetched<T> {
  data?: T;
  error?: string;
  retry(): void;
}

/**
 * Fetches a URL, and again when `revision` changes. The old data stays until the new has arrived.
 */
export function useFetched<T>(
  url: string | undefined,
  as: "text" | "json",
  revision?: unknown,
): Fetched<T> {
  const [answer, setAnswer] = useState<{ url?: string; data?: T; error?: string }>({});
  const [retries, setRetries] = useState(0);
  useEffect(() => {
    if (!url) return;
    const left = new AbortController();
    requestOk(url, { signal: left.signal }).then((response) => response[as]()).then(
      (data) => setAnswer({ url, data }),
      (error) => left.signal.aborted || setAnswer({ url, error: error.message }),
    );
    return () => left.abort();
  }, [url, revision, retries]);

  function retry(): void {
    setAnswer({});
    setRetries((count) => count + 1);
  }
  return answer.url === url ? { ...answer, retry } : { retry };
}
