import type { ComponentType } from "preact";
import type { Assets, RouteModule } from "./route.ts";

/** What the build finds in routes/, islands/ and static/. Each part loads when it is first used. */
export interface Manifest {
  /** By path under routes/, without the extension. */
  routes: Record<string, () => Promise<RouteModule>>;
  islands: () => Promise<{ default: Record<string, ComponentType<never>> }>;
  assets: Assets;
}
