import { sessionOf } from "../../model/facts.ts";
import type { StoredTrace } from "./catalog.ts";
import { storedName } from "./journal_keys.ts";
import type { Store } from "./store.ts";

/** The traces of one of NOOA's sessions, oldest first. */
export async function findSession(store: Store, session: string): Promise<StoredTrace[]> {
  const name = storedName(session);
  const thread = await store.getThread(name);
  if (thread.length > 0) return thread;
  // A graph or conversation inside the session has a thread of its own, and only that is indexed.
  return (await store.getCatalog()).filter(({ facts }) => sessionOf(facts) === name).reverse();
}
