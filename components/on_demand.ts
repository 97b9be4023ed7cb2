import { useLayoutEffect, useState } from "preact/hooks";

interface OnDemand<Component> {
  load(): Promise<void>;
  /**
   * A hook that starts loading when `isWanted` is true, and returns the component once it has
   * loaded.
   */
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
