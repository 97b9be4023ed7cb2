import { useLayoutEffect, useState } from "preact/hooks";

interface OnDemand<Component> {
  load(): Promise<void>;
  /** A hook. It gives the component once that has arrived, and asks for it while it is wanted. */
  use(isWanted: boolean): Component | undefined;
}

/** A component whose script is fetched only when it is first shown, to keep pages light. */
export function onDemand<Component>(
  fetchModule: () => Promise<{ default: Component }>,
): OnDemand<Component> {
  let component: Component | undefined;
  const load = async (): Promise<void> => void (component = (await fetchModule()).default);
  return {
    load,
    use(isWanted): Component | undefined {
      const [, setLoaded] = useState(false);
      useLayoutEffect(() => {
        if (isWanted && !component) load().then(() => setLoaded(true));
      }, [isWanted]);
      return component;
    },
  };
}
