import { useEffect, useState } from "preact/hooks";

export interface Fetched<T> {
  data?: T;
  error?: string;
}

export async function fetchOk(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response;
}

/** What is at a URL. It is fetched again when `revision` changes, and the old answer stays till then. */
export function useFetched<T>(
  url: string | undefined,
  as: "text" | "json",
  revision?: unknown,
): Fetched<T> {
  const [answer, setAnswer] = useState<Fetched<T> & { url?: string }>({});
  useEffect(() => {
    if (!url) return;
    const left = new AbortController();
    fetchOk(url, left.signal).then((response) => response[as]()).then(
      (data) => setAnswer({ url, data }),
      (error) => left.signal.aborted || setAnswer({ url, error: error.message }),
    );
    return () => left.abort();
  }, [url, revision]);
  return answer.url === url ? answer : {};
}
