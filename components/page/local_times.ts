import { type Precision, readerTime } from "../time.tsx";

/** Puts the times outside islands, which only the server draws, into the reader's zone. */
export function localizeTimes(): void {
  const times = document.querySelectorAll<HTMLTimeElement>(
    "time[data-precision]:not([data-island] *)",
  );
  for (const { dateTime, dataset, firstChild, lastChild } of times) {
    const [time, zone] = readerTime(dateTime, dataset.precision as Precision);
    firstChild!.textContent = time;
    lastChild!.textContent = ` ${zone}`;
  }
}
