import type { JSX } from "preact";
import { MessageList, type MessageListProps } from "../components/values/message_list.tsx";

/**
 * A conversation, one row for each message.
 *
 * @example
 * <MessageView messages={spanMessages(span).output} open />
 */
export default function MessageView(props: MessageListProps): JSX.Element {
  return <MessageList {...props} />;
}
