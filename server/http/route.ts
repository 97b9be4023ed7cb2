import type { ComponentChildren, ComponentType } from "preact";
import type { Metrics } from "../metrics/metrics.ts";
import type { TryProvider } from "../rerun/providers.ts";
import type { Store } from "../store/store.ts";
import type { Access, Right } from "./access.ts";

/** Maps a file name to the file, gzipped and in base64. */
export type Assets = Record<string, { etag: string; load: () => Promise<{ default: string }> }>;

export interface ServerState {
  store: Store;
  access: Access;
  metrics: Metrics;
  /** The providers that Try may send a call to. If there are none, Try is off. */
  providers: readonly TryProvider[];
  /** Aborts when the server begins to stop, so that long answers can end. */
  stopping: AbortSignal;
}

/** What every route is given as `ctx.state`. */
export interface State extends ServerState {
  /** The sub-path that a proxy serves the viewer under, or the empty string. */
  basePath: string;
  /** The browser's files. Sharing embeds some of them in the shared file. */
  assets: Assets;
  /** This is "none" on the pages that need no token. */
  right: Right;
  /** The request has full access: it has the main token, or the server has none. */
  canWrite: boolean;
  /** The page's title. Its handler sets this, and `_app.tsx` reads it. */
  title?: string;
}

/** The part of Fresh's context that route modules may use. */
export interface Context {
  req: Request;
  /** The URL has had the base path removed. */
  url: URL;
  params: Record<string, string>;
  state: State;
}

export interface PageResult<Data> {
  data: Data;
  status?: number;
  headers?: HeadersInit;
}

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export type Handlers<Data = never> = {
  [M in Method]?: (
    ctx: Context,
  ) => Response | PageResult<Data> | Promise<Response | PageResult<Data>>;
};

export interface PageProps<Data> extends Omit<Context, "req"> {
  data: Data;
}

/** The props of `_layout.tsx` and `_app.tsx`. As on Fresh, they do not get the page's data. */
export interface WrapperProps extends Omit<Context, "req"> {
  Component: () => ComponentChildren;
}

/** The handler of `_error.tsx`, which is given whatever a guard or a route threw. */
export type ErrorHandler = (ctx: Context & { error: unknown }) => Response | PageResult<HttpError>;

export interface RouteModule {
  handler?: Handlers<unknown>;
  // Each page declares its own props.
  // deno-lint-ignore no-explicit-any
  default?: ComponentType<any>;
}

/** A route throws this to refuse a request. `_error.tsx` turns it into the answer. */
export class HttpError extends Error {
  override name = "HttpError";

  constructor(readonly status: number, message: string, readonly headers: HeadersInit = {}) {
    super(message);
  }
}
