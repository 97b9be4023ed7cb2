import { useEffect, useRef, useState } from "preact/hooks";
import { postJson, requestOk } from "../browser/request.ts";
import type { Answer, Attempt, AttemptLine } from "../../model/views/try.ts";

export interface Sending {
  /** The text so far. */
  text: string;
  reasoning: string;
  /** This is null until the attempt has ended. */
  answer: Answer | null;
}

const NOTHING: Answer = {
  model: null,
  messages: [],
  inputTokens: null,
  outputTokens: null,
  cost: null,
  durationMs: null,
  error: null,
};

/** Sends attempts, one at a time, and follows the latest one's answer. */
export function useAttempt(
  address: string,
): { sending: Sending | null; send(attempt: Attempt): void; stop(): void } {
  const [sending, setSending] = useState<Sending | null>(null);
  const current = useRef<AbortController>();
  const stop = (): void => current.current?.abort();
  useEffect(() => stop, []);

  async function send(attempt: Attempt): Promise<void> {
    const { signal } = current.current = new AbortController();
    const now: Sending = { text: "", reasoning: "", answer: null };
    setSending({ ...now });
    try {
      for await (
        const line of linesOf(await requestOk(address, { ...postJson(attempt), signal }))
      ) {
        if ("answer" in line) now.answer = line.answer;
        else if ("text" in line) now.text += line.text;
        else now.reasoning += line.reasoning;
        setSending({ ...now });
      }
      if (!now.answer) throw new Error("The answer broke off.");
    } catch (error) {
      const reason = signal.aborted ? "Stopped." : (error as Error).message;
      setSending({ ...now, answer: { ...NOTHING, error: reason } });
    }
  }
  return { sending, send, stop };
}

async function* linesOf({ body }: Response): AsyncGenerator<AttemptLine> {
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done;) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop()!;
    for (const line of lines) yield JSON.parse(line);
  }
}
