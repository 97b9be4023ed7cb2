// Some SDKs record each message of a history as an event, and time them all anew with every call.
// With the times moved to the end, the rest repeats from call to call and is stored once.
import protobuf from "protobufjs/minimal.js";

const EVENT_TIME = 9, TIME_BYTES = 8;

/** Moves the times of some encoded events behind the last event, in place. */
export function moveTimesToEnd(events: Uint8Array): void {
  const places = findTimes(events, false);
  const times = new Uint8Array(places.length * TIME_BYTES);
  places.forEach((place, index) => {
    for (let at = 0; at < TIME_BYTES; at++) times[index * TIME_BYTES + at] = events[place + at];
    events.copyWithin(place - index * TIME_BYTES, place + TIME_BYTES, places[index + 1]);
  });
  events.set(times, events.length - times.length);
}

/** Undoes `moveTimesToEnd`. */
export function moveTimesBack(events: Uint8Array): void {
  const places = findTimes(events, true);
  const times = Uint8Array.from(events.subarray(events.length - places.length * TIME_BYTES));
  for (let index = places.length - 1; index >= 0; index--) {
    const place = places[index];
    const end = (places[index + 1] ?? events.length) - (index + 1) * TIME_BYTES;
    events.copyWithin(place + TIME_BYTES, place - index * TIME_BYTES, end);
    for (let at = 0; at < TIME_BYTES; at++) events[place + at] = times[index * TIME_BYTES + at];
  }
}

/** Where the times stand in the events as they were sent. */
function findTimes(events: Uint8Array, areMoved: boolean): number[] {
  const places: number[] = [];
  const reader = new protobuf.Reader(events);
  /** How far ahead of the reader the same place is in the events as they were sent. */
  let moved = 0;
  while (reader.pos + moved < events.length) {
    reader.tag();
    for (const end = reader.uint32() + reader.pos + moved; reader.pos + moved < end;) {
      const tag = reader.tag();
      if (tag === EVENT_TIME) places.push(reader.pos + moved);
      if (tag === EVENT_TIME && areMoved) moved += TIME_BYTES;
      else reader.skipType(tag & 7, 0, tag >>> 3);
    }
  }
  return places;
}
