import type { VNode } from "preact";
import { canRead } from "../server/http/access.ts";
import { FORM_PAGE_HEADERS } from "../server/http/guards.ts";
import { seeOther } from "../server/http/redirect.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";
import { readForm } from "../server/ingest/body.ts";

interface Data {
  refused: boolean;
}

const TITLE = "Sign in";

/**
 * Accepts only a path on this server, so that a link cannot send a user elsewhere after signing in.
 */
function nextPath(url: URL): string {
  const next = URL.parse(url.searchParams.get("next") ?? "/", url);
  return next?.origin === url.origin ? next.pathname.replace(/^\/+/, "/") + next.search : "/";
}

export const handler: Handlers<Data> = {
  async GET({ req, url, state }) {
    const { access, store } = state;
    if (canRead(await access.rightOf(req, store))) return seeOther(nextPath(url));
    state.title = TITLE;
    return { data: { refused: false }, headers: FORM_PAGE_HEADERS };
  },

  async POST({ req, url, state }) {
    const { access, store } = state;
    const right = access.rightOfToken((await readForm(req)).get("token")?.trim() ?? "");
    if (canRead(right)) return seeOther(nextPath(url), await access.signIn(req, store, right));
    state.title = TITLE;
    return { data: { refused: true }, status: 401, headers: FORM_PAGE_HEADERS };
  },
};

export default function SignIn({ data, url, state }: PageProps<Data>): VNode {
  return (
    <main id="main" class="dialog-page">
      <form method="post">
        <h1>{url.searchParams.has("signed-out") ? "Signed out" : "Sign in"}</h1>
        <p class="muted">
          Enter this server's <code>NODEARTIFACT_TOKEN</code>
          {state.access.hasReadToken && (
            <>
              {" "}or <code>NODEARTIFACT_READ_TOKEN</code>
            </>
          )}.
        </p>
        <label for="token">Token</label>
        <input
          id="token"
          name="token"
          type="password"
          autocomplete="current-password"
          aria-invalid={data.refused}
          required
          autofocus
        />
        {data.refused && <p role="alert">That is not the token.</p>}
        <button type="submit" class="button primary">Sign in</button>
      </form>
    </main>
  );
}
