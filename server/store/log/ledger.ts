import pLimit from "p-limit";
import { type Database, untilCommitted } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import type { Log, Notice } from "./log.ts";

export interface Transaction {
  readonly write: Deno.AtomicOperation;
  readonly notice: Notice;
}

type Plan = (transaction: Transaction) => Promise<boolean> | boolean;

/**
 * Puts the changes to the journals of all processes in one order. Each commit checks and
 * advances one key, so what a plan has read of them, and of which traces exist, still holds.
 */
export class Ledger {
  readonly #oneAtATime = pLimit(1);
  /** Saves a read. When they are stale, the commit's checks fail. */
  #checks: Deno.AtomicCheck[] | undefined;

  constructor(private readonly database: Database, private readonly log: Log) {}

  /** Runs `plan`, again if another process got in first, and commits unless it returns false. */
  transact(plan: Plan): Promise<void> {
    return this.#oneAtATime(() => untilCommitted(() => this.#attempt(plan)));
  }

  async #attempt(plan: Plan): Promise<boolean> {
    const checks = this.#checks ?? await this.database.getMany([keys.ledger, keys.deletions]);
    this.#checks = undefined;
    await this.database.assertRoom();
    const notice: Notice = {};
    const write = this.database.atomic().check(...checks);
    if (!await plan({ write, notice })) {
      // The plan's reasons for doing nothing have to hold too.
      return (await this.database.commit(this.database.atomic().check(...checks))).ok;
    }
    this.log.addNotice(write, notice);
    const result = await this.log.commit(write.set(keys.ledger, null));
    if (result.ok) {
      this.#checks = [{ key: keys.ledger, versionstamp: result.versionstamp }, checks[1]];
    }
    return result.ok;
  }
}
