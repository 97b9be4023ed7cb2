import type { JSX } from "preact";
import type { Message } from "../../model/messages/messages.ts";
import { FoldedMessage } from "./folded_message.tsx";
import { Value } from "./value.tsx";
import { Windowed } from "../windowed.tsx";

interface MessageListProps {
  messages: Message[];
  /** Shows each message whole from the start. */
  open?: boolean;
}

export function MessageList({ messages, open }: MessageListProps): JSX.Element {
  return (
    <div class="messages">
      <Windowed
        count={messages.length}
        rowHeight={48}
        blockSize={40}
        row={(index) => <MessageRow key={index} message={messages[index]} open={open} />}
      />
    </div>
  );
}

export function MessageRow(props: { message: Message; open?: boolean }): JSX.Element {
  return <FoldedMessage {...props} Value={Value} />;
}
