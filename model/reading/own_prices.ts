export function ownPrices(_m: string, _p?: string) {
  return null;
}
