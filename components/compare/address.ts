export interface Place {
  a?: string;
  b?: string;
  row?: number;
  q?: string;
  cursor?: string;
}

/** The address of a comparison, or of the picker while a run is missing. */
export function compareAddress(place: Place): string {
  const given = Object.entries(place).flatMap(([name, at]) => at ? [[name, String(at)]] : []);
  return given.length > 0 ? `/compare?${new URLSearchParams(given)}` : "/compare";
}
