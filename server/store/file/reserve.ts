// Deleting is a write too, so on a full disk it would fail. When the disk runs low, a file holds
// some of it back, and is given up when the rest is gone.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const MIB = 1024 * 1024;
/** With more free space than this there is no reserve. */
export const LOW_BYTES = 1024 * MIB;
/** More than the largest commit takes. */
export const COMMIT_ROOM_BYTES = MIB;
const MIN_RESERVE_BYTES = 3 * MIB, MAX_RESERVE_BYTES = 16 * MIB;

export function diskOf(database: string): { free: number; total: number } {
  const { bavail, blocks, bsize } = statfsSync(dirname(database));
  return { free: bavail * bsize, total: blocks * bsize };
}

/** Sets the reserve aside or gives it up, as the disk demands. False if nothing more should be stored. */
export function keepReserve(database: string): boolean {
  const { free, total } = diskOf(database);
  if (free > LOW_BYTES || free < COMMIT_ROOM_BYTES) {
    releaseReserve(database);
    return free > LOW_BYTES;
  }
  if (existsSync(reserveOf(database))) return true;
  const size = Math.min(Math.max(Math.floor(total / 8), MIN_RESERVE_BYTES), MAX_RESERVE_BYTES);
  if (free < size + COMMIT_ROOM_BYTES) return false;
  // Random, because some file systems compress.
  writeFileSync(reserveOf(database), randomBytes(size), { mode: 0o600 });
  return true;
}

export function releaseReserve(database: string): void {
  rmSync(reserveOf(database), { force: true });
}

function reserveOf(database: string): string {
  return `${database}-reserve`;
}
