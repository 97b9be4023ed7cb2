import { type ComponentType, createContext, h, options, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { renderToString } from "preact-render-to-string";
import { type Site, site } from "../../model/views/site.ts";
import "./links.ts";
import type { Manifest } from "./manifest.ts";
import type { PageProps, RouteModule } from "./route.ts";

type Props = Record<string, unknown>;

const InsideIsland = createContext(false);
const markers = new Map<unknown, ComponentType<Props>>();
let unmarked = false;

const nextHook = options.vnode;
options.vnode = (vnode: VNode): void => {
  if (typeof vnode.type === "function" && !unmarked) {
    vnode.type = markers.get(vnode.type) as VNode["type"] ?? vnode.type;
  }
  nextHook?.(vnode);
};

/** Wraps an island in the element that the browser hydrates, with its props beside it. */
function marker(name: string, Island: ComponentType<Props>): ComponentType<Props> {
  return (props: Props): VNode => {
    unmarked = true;
    const island = h(Island, props) as VNode;
    unmarked = false;
    if (useContext(InsideIsland)) return island;
    // Without "<", nothing in the props can end the script element.
    const json = JSON.stringify(props).replaceAll("<", "\\u003c");
    return (
      <>
        <div data-island={name} style="display:contents">
          <InsideIsland.Provider value>{island}</InsideIsland.Provider>
        </div>
        {/* deno-lint-ignore react-no-danger */}
        <script type="application/json" dangerouslySetInnerHTML={{ __html: json }} />
      </>
    );
  };
}

/** Renders a page inside `_app.tsx`. */
export async function renderPage(
  manifest: Manifest,
  Page: NonNullable<RouteModule["default"]>,
  props: PageProps<unknown>,
  pageSite: Site,
): Promise<string> {
  if (markers.size === 0) {
    for (const [name, Island] of Object.entries((await manifest.islands()).default)) {
      markers.set(Island, marker(name, Island as ComponentType<Props>));
    }
  }
  const App = (await manifest.routes["_app"]()).default!;
  Object.assign(site, pageSite);
  const Component = (): VNode => <Page {...props} />;
  return `<!doctype html>${renderToString(<App {...props} Component={Component} />)}`;
}
