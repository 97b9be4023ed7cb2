// Deleting is a write too, so it would fail on a full disk. When the disk runs low, a reserve file
// takes up some of its space. That file is removed once the rest of the disk is full.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const MIB = 1024 * 1024;
/** With more free space than this there is no reserve. */
export const LOW_DISK_BYTES = 1024 * MIB;
/** The largest commit takes less disk space than this. */
export const COMMIT_ROOM_BYTES = MIB;
const MIN_RESERVE_BYTES = 3 * MIB, MAX_RESERVE_BYTES = 16 * MIB;

export function diskOf(database: string): { free: number; total: number } {
  const { bavail, blocks, bsize } = statfsSync(dirname(database));
  return { free: bavail * bsize, total: blocks * bsize };
}

/**
 * Creates or removes the reserve, depending on the free space. Returns false if the disk is too
 * full to store more.
 */
export function keepReserve(database: string): boolean {
  const { free, total } = diskOf(database);
  if (free > LOW_DISK_BYTES || free < COMMIT_ROOM_BYTES) {
    releaseReserve(database);
    return free > LOW_DISK_BYTES;
  }
  if (existsSync(reserveOf(database))) return true;
  const size = Math.min(Math.max(Math.floor(total / 8), MIN_RESERVE_BYTES), MAX_RESERVE_BYTES);
  if (free < size + COMMIT_ROOM_BYTES) return false;
  // The bytes are random, because some file systems compress their files.
  writeFileSync(reserveOf(database), randomBytes(size), { mode: 0o600 });
  return true;
}

export function releaseReserve(database: string): void {
  rmSync(reserveOf(database), { force: true });
}

function reserveOf(database: string): string {
  return `${database}-reserve`;
}
