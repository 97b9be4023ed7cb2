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
 * Serialises the changes that all processes make to journals. Each commit checks and advances the
 * `ledger` key and checks the `deletions` key, so it succeeds only if no journal has changed and no
 * trace has been deleted since its plan began to read.
 */
export class Ledger {
  readonly #oneAtATime = pLimit(1);
  /**
   * The versions of both keys after the last commit. Reusing them saves a read, and if they are
   * stale the commit fails and is tried again.
   */
  #checks: Deno.AtomicCheck[] | undefined;

  constructor(private readonly database: Database, private readonly log: Log) {}

  /**
   * Runs `plan` and commits its writes, unless it returns false. If another process commits first,
   * the plan is run again.
   */
  transact(plan: Plan): Promise<void> {
    return this.#oneAtATime(() => untilCommitted(() => this.#attempt(plan)));
  }

  async #attempt(plan: Plan): Promise<boolean> {
    const checks = this.#checks ?? await this.database.getMany([keys.ledger, keys.deletions]);
    this.#checks = undefined;
    await this.database.assertDiskSpace();
    const notice: Notice = {};
    const write = this.database.atomic().check(...checks);
    if (!await plan({ write, notice })) {
      // The plan may have decided on stale data that there is nothing to write, so the keys are
      // still checked.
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
