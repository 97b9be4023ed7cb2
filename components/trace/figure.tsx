import type { ComponentChildren, VNode } from "preact";

/** One named value in a `<dl class="figures">`. Without a value it is left out. */
export function Figure(
  { name, children }: { name: string; children: ComponentChildren },
): VNode | null {
  return children === null || children === undefined || children === false ? null : (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
