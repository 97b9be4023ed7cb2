import { type ComponentType, createContext, h, options, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { jsxTemplate } from "preact/jsx-runtime";
import { renderToString } from "preact-render-to-string";
import { restIfDue } from "../../model/span/pacer.ts";
import { withBase } from "../../model/views/site.ts";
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

/** Renders a page inside `_layout.tsx`, and then `_app.tsx` around the result, as Fresh does. */
export async function renderPage(
  manifest: Manifest,
  Page: NonNullable<RouteModule["default"]>,
  { data, ...props }: PageProps<unknown>,
): Promise<string> {
  if (markers.size === 0) {
    for (const [name, Island] of Object.entries((await manifest.islands()).default)) {
      markers.set(Island, marker(name, Island as ComponentType<Props>));
    }
  }
  const Layout = (await manifest.routes["_layout"]()).default!;
  const App = (await manifest.routes["_app"]()).default!;
  // A page whose data took long to make is likely to be large too.
  await restIfDue();
  const body = renderToString(
    <Layout {...props} Component={() => <Page {...props} data={data} />} />,
  );
  const html = renderToString(<App {...props} Component={() => jsxTemplate([body])} />);
  const script = `<script type="module" src="${withBase("/static/app.js")}"></script>`;
  return `<!doctype html>${html.replace("</head>", `${script}</head>`)}`;
}
