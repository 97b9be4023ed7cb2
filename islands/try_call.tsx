import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import type { Message } from "../model/messages/messages.ts";
import { isRecord, parseJson } from "../model/text/json.ts";
import type { Answer } from "../model/views/try.ts";
import type { ModelRequest, Provider } from "../model/wire/call.ts";
import { AnswerPanel } from "../components/rerun/answer_panel.tsx";
import { MessageEditor } from "../components/rerun/message_editor.tsx";
import { useAttempt } from "../components/rerun/use_attempt.ts";

interface TryCallProps {
  address: string;
  /** The recorded call's provider comes first. */
  providers: { name: Provider; title: string }[];
  request: ModelRequest;
  recorded: Answer;
}

const NEW_MESSAGE: Message = { role: "user", parts: [{ type: "text", text: "" }] };

/** Edits a recorded model call, sends it, and shows the answer beside the recorded one. */
export default function TryCall({ address, providers, request, recorded }: TryCallProps): VNode {
  // Only the first of several answers would be shown, so only one is asked for.
  const { temperature, max_tokens, n: _, ...others } = request.settings;
  const [messages, setMessages] = useState(request.messages);
  const { sending, send, stop } = useAttempt(address);
  const isBusy = sending !== null && !sending.answer;

  function submit(form: HTMLFormElement): void {
    const field = (name: string): HTMLInputElement =>
      form.elements.namedItem(name) as HTMLInputElement;
    const number = (name: string): number | undefined =>
      field(name).value === "" ? undefined : field(name).valueAsNumber;
    const more = parseJson(field("more").value || "{}");
    if (!isRecord(more)) {
      field("more").closest("details")!.open = true;
      field("more").setCustomValidity("Write a JSON object.");
      return void form.reportValidity();
    }
    const { tools = [], ...rest } = more;
    send({
      provider: field("provider").value as Provider,
      request: {
        model: field("model").value,
        messages,
        tools: tools as ModelRequest["tools"],
        settings: { temperature: number("temperature"), max_tokens: number("max_tokens"), ...rest },
      },
    });
  }

  return (
    <div class="try">
      <form
        class="try-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) submit(event.currentTarget);
        }}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
          key === "Enter" && (ctrlKey || metaKey) && currentTarget.requestSubmit()}
      >
        <div class="try-settings">
          <label>
            Provider
            <select class="input" name="provider">
              {providers.map(({ name, title }) => <option key={name} value={name}>{title}</option>)}
            </select>
          </label>
          <label class="try-model">
            Model<input class="input" name="model" defaultValue={request.model ?? ""} required />
          </label>
          <label>
            Temperature
            <input
              class="input"
              name="temperature"
              type="number"
              min="0"
              step="any"
              defaultValue={temperature}
              placeholder="default"
            />
          </label>
          <label>
            Max tokens
            <input
              class="input"
              name="max_tokens"
              type="number"
              min="1"
              defaultValue={max_tokens}
              placeholder="default"
            />
          </label>
        </div>
        <details>
          <summary>Tools and other settings</summary>
          <textarea
            class="input mono"
            name="more"
            aria-label="Tools and other settings, as JSON"
            spellcheck={false}
            defaultValue={JSON.stringify({ ...others, tools: request.tools }, null, 2)}
            onInput={({ currentTarget }) => currentTarget.setCustomValidity("")}
          />
        </details>
        <ol class="try-messages">
          {messages.map((message, at) => (
            <MessageEditor
              key={at}
              message={message}
              number={at + 1}
              onChange={(changed) =>
                setMessages(changed ? messages.with(at, changed) : messages.toSpliced(at, 1))}
            />
          ))}
        </ol>
        <div class="actions try-send needs-script">
          <button
            type="submit"
            class="button primary"
            title="Ctrl+Enter"
            disabled={isBusy || messages.length === 0}
          >
            <Icon name="play" />Send
          </button>
          {isBusy && <button type="button" class="button" onClick={stop}>Stop</button>}
          <button
            type="button"
            class="button quiet"
            onClick={() => setMessages([...messages, NEW_MESSAGE])}
          >
            <Icon name="plus" />Add a message
          </button>
        </div>
      </form>
      <div class="side-by-side try-answers">
        <AnswerPanel title="Recorded" shown={{ text: "", reasoning: "", answer: recorded }} />
        <AnswerPanel title="New" shown={sending} />
      </div>
    </div>
  );
}
