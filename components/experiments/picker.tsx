import type { VNode } from "preact";

/** Chooses the experiments to put side by side. */
export function Picker({ names, a, b }: { names: string[]; a: string; b?: string }): VNode | null {
  const choices = [...new Set([...names, a, b ?? a])];
  if (choices.length < 2) return null;
  const options = (chosen?: string): VNode[] =>
    choices.map((name) => (
      <option key={name} value={name} selected={name === chosen}>{name}</option>
    ));
  return (
    <form class="experiment-picker" action="/experiments">
      <select class="input" name="a" aria-label="Baseline">{options(a)}</select>
      <span class="faint">and</span>
      <select class="input" name="b" aria-label="Compared with">
        {options(b ?? choices.find((name) => name !== a))}
      </select>
      <button class="button" type="submit">Compare</button>
    </form>
  );
}
