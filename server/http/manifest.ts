import type { ComponentType } from "preact";
import type { Assets, ErrorHandler, RouteModule } from "./route.ts";

/** What the build finds in routes/, islands/ and static/. Each part loads when it is first used. */
export interface Manifest {
  /** The key is the path under routes/, without the extension. */
  routes: Record<string, () => Promise<RouteModule>>;
  errorRoute: () => Promise<Pick<RouteModule, "default"> & { handler: ErrorHandler }>;
  islands: () => Promise<{ default: Record<string, ComponentType<never>> }>;
  assets: Assets;
}
