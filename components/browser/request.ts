import { site, withBase } from "../../model/views/site.ts";
import { leaveSignedOut } from "./sign_in.ts";

/** `fetch`, which leaves the page when its sign-in has ended. */
export async function request(url: string | URL, init?: RequestInit): Promise<Response> {
  // Without this header, a refusal would be the error page, from which no message can be read.
  const headers = { accept: "application/json", ...init?.headers };
  const send = site.file?.fetch ?? fetch;
  const response = await send(withBase(String(url)), { ...init, headers }).catch((cause) => {
    throw new Error("The server did not answer.", { cause });
  });
  if (response.status === 401) leaveSignedOut();
  return response;
}

/** @throws with a sentence for the reader, unless the answer is a success. */
export async function requestOk(url: string, init?: RequestInit): Promise<Response> {
  const response = await request(url, init);
  if (!response.ok) throw await refusalOf(response);
  return response;
}

export async function refusalOf(response: Response): Promise<Error> {
  const { message } = await response.json().catch(() => ({}));
  return new Error(message ?? `The server answered ${response.status}.`);
}

export function postJson(value: unknown): RequestInit {
  const headers = { "content-type": "application/json" };
  return { method: "POST", headers, body: JSON.stringify(value) };
}
