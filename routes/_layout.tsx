import type { VNode } from "preact";
import { TopBar } from "../components/top_bar.tsx";
import PageSetup from "../islands/page_setup.tsx";
import { site } from "../model/views/site.ts";
import type { WrapperProps } from "../server/http/route.ts";

/** Wraps every page, which renders one `<main id="main">`. */
export default function Layout({ Component, url, state }: WrapperProps): VNode {
  // Rendering is synchronous and starts here, so no other request can see these settings.
  site.basePath = state.basePath;
  site.canWrite = state.canWrite;
  return (
    <>
      <TopBar url={url} hasToken={!state.access.isOpen} isReadOnly={state.right === "read"} />
      <Component />
      <PageSetup />
    </>
  );
}
