// These redirect to a path. `Response.redirect` needs a whole URL, which a proxy may have changed.

export function redirectTo(location: string): Response {
  return new Response(null, { status: 302, headers: { location } });
}

/** The redirect that follows a posted form. */
export function seeOther(location: string, headers?: HeadersInit): Response {
  const response = new Response(null, { status: 303, headers });
  response.headers.set("location", location);
  return response;
}
