/** A redirect to a path. `Response.redirect` needs a whole URL, which a proxy may have changed. */
export function seeOther(location: string, headers: Record<string, string> = {}): Response {
  return new Response(null, { status: 303, headers: { location, ...headers } });
}
