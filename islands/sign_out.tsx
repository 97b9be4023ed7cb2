import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { signOutEveryWindow } from "../components/browser/mod.ts";
import { Icon } from "../components/icons.tsx";
import { withBase } from "../model/views/site.ts";

export default function SignOut(): VNode {
  const [failed, setFailed] = useState(false);

  // A form would send its origin as "null" under `no-referrer`, and be taken for another site's.
  async function signOut(): Promise<void> {
    const response = await fetch(withBase("/sign-out"), { method: "POST" }).catch(() => null);
    // A 401 means that the sign-in has ended already.
    if (!response?.ok && response?.status !== 401) return setFailed(true);
    signOutEveryWindow();
  }

  return (
    <button
      type="button"
      class={`button quiet sign-out needs-script${failed ? " danger" : ""}`}
      title="Sign out"
      onClick={signOut}
    >
      <Icon name={failed ? "warning" : "leave"} />
      <span aria-live="polite">{failed ? "Sign out failed. Try again" : "Sign out"}</span>
    </button>
  );
}
