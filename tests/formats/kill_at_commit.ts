// Preloaded into a server. It kills the process while commit number KILL_AT_COMMIT is under way.
import { Database } from "../../server/store/kv/database.ts";

const { commit } = Database.prototype;
let left = Number(Deno.env.get("KILL_AT_COMMIT"));

Database.prototype.commit = function (write) {
  const result = commit.call(this, write);
  if (--left === 0) setTimeout(() => Deno.kill(Deno.pid, "SIGKILL"));
  return result;
};
