const REPORT_EVERY_MS = 2000;

/** Says on standard error how far the migration of a database has got. */
export function migrationProgress(): (share: number) => void {
  let reportedAt: number | undefined;
  return (share) => {
    if (reportedAt === undefined) {
      console.error("Migrating the database to a new format. It is safe to stop and start again.");
      reportedAt = performance.now();
    }
    if (share < 1 && performance.now() - reportedAt < REPORT_EVERY_MS) return;
    reportedAt = performance.now();
    console.error(`Migrating the database: ${Math.floor(share * 100)}%`);
  };
}
