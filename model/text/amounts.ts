import { UNKNOWN } from "./format.ts";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Formats a share from 0 to 1 as a percentage. It never rounds to 0% or to 100%. */
export function formatRate(rate: number | null): string {
  if (rate === null) return UNKNOWN;
  if (rate > 0 && rate < 0.001) return "<0.1%";
  return rate < 1 && rate > 0.999 ? ">99.9%" : `${Math.round(rate * 1000 + 1e-9) / 10}%`;
}

/** Such as `12.5K`. */
export function formatCompact(count: number): string {
  return compact.format(count);
}
