// prom-client's successor, @prometheus-io/client, opens a BroadcastChannel, which crashes Deno 2.5.
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { VERSION } from "../../packaging/version.ts";
import type { Store } from "../store/store.ts";

export type Transport = "http" | "grpc";
type Kind = "spans" | "log_records" | "scores";

/** The buckets end at 5 s, because a commit times out then. */
const COMMIT_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5];

/** Counts what this process has ingested since it started. No label holds a sender's text. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #taken = {
    spans: this.#countersOf("spans"),
    log_records: this.#countersOf("log_records"),
    scores: this.#countersOf("scores"),
  };
  readonly #requests = new Counter({
    ...this.#named("nodeartifact_ingest_requests_total", "Requests of senders, by HTTP status."),
    labelNames: ["transport", "status"],
  });
  readonly #commits = new Histogram({
    ...this.#named(
      "nodeartifact_commit_seconds",
      "How long senders' spans and logs waited to be stored.",
    ),
    buckets: COMMIT_SECONDS,
  });

  constructor(private readonly store: Store) {
    new Gauge({
      ...this.#named("nodeartifact_build_info", "Always 1."),
      labelNames: ["version"],
    }).set({ version: VERSION }, 1);
    // A scrape must not fail while the database is unavailable, which is when the other metrics
    // matter most.
    this.#gauge(
      "nodeartifact_store_size_bytes",
      "Bytes stored.",
      () => store.size().catch(() => NaN),
    );
    this.#gauge("process_resident_memory_bytes", "Resident memory.", () => Deno.memoryUsage().rss);
    this.#gauge(
      "process_start_time_seconds",
      "When the process started.",
      () => performance.timeOrigin / 1000,
    );
    // Each series starts at 0. One that first appears with a failure shows no increase, so no alert
    // would fire.
    for (const transport of ["http", "grpc"]) {
      for (const status of [200, 400, 401, 403, 408, 413, 415, 500, 503]) {
        this.#requests.inc({ transport, status }, 0);
      }
    }
  }

  /** A wrapper of the store that records how long each commit takes, whether or not it succeeds. */
  readonly timedStore: Pick<Store, "appendSpans"> = {
    appendSpans: (spans) => {
      const stop = this.#commits.startTimer();
      return this.store.appendSpans(spans).finally(stop);
    },
  };

  /** `rejected` has the number that were left out, by reason. */
  countTaken(
    kind: Kind,
    { accepted, rejected }: { accepted: number; rejected?: ReadonlyMap<string, number> },
  ): void {
    this.#taken[kind].accepted.inc(accepted);
    for (const count of rejected?.values() ?? []) this.#taken[kind].rejected.inc(count);
  }

  countRequest(transport: Transport, status: number): void {
    this.#requests.inc({ transport, status });
  }

  /** Answers a scrape, in Prometheus's text format. */
  async respond(): Promise<Response> {
    const headers = { "content-type": this.#registry.contentType };
    return new Response(await this.#registry.metrics(), { headers });
  }

  #named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name, help, registers: [this.#registry] };
  }

  #countersOf(kind: Kind): { accepted: Counter; rejected: Counter } {
    const counter = (outcome: string, help: string): Counter =>
      new Counter(this.#named(`nodeartifact_${outcome}_${kind}_total`, help));
    const noun = kind.replace("_", " ");
    return {
      accepted: counter("accepted", `The ${noun} that were acknowledged, repeats included.`),
      rejected: counter("rejected", `The ${noun} that were left out of an accepted request.`),
    };
  }

  #gauge(name: string, help: string, read: () => number | Promise<number>): void {
    new Gauge({
      ...this.#named(name, help),
      async collect(): Promise<void> {
        this.set(await read());
      },
    });
  }
}
