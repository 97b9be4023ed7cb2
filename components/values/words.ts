import { formatCount } from "../../model/format.ts";

/** Such as "1 item" or "1,200 items". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
