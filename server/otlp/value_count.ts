/**
 * A conversation that is sent as one attribute for each message has tens of thousands. Far more
 * would hold up other requests for seconds while their keys are listed.
 */
const MAX_ATTRIBUTES = 200_000;
const MAX_VALUES = 2_000_000;

/** How much a span, a log record, a resource or a scope holds. Counting stops past a limit. */
export interface ValueCount {
  /** This includes the attributes of its events and links, and the entries of its maps. */
  readonly attributeCount: number;
  /** This includes nested values. */
  readonly valueCount: number;
}

export function isWithinLimits({ attributeCount, valueCount }: ValueCount): boolean {
  return attributeCount <= MAX_ATTRIBUTES && valueCount <= MAX_VALUES;
}

/** Why a span or a log record is too large to store, with its resource and scope, or else null. */
export function excessOf(
  member: ValueCount & { resource: ValueCount; scope: ValueCount },
): string | null {
  const { resource, scope } = member;
  if (member.attributeCount + resource.attributeCount + scope.attributeCount > MAX_ATTRIBUTES) {
    return `it has more than the limit of ${MAX_ATTRIBUTES} attributes`;
  }
  if (member.valueCount + resource.valueCount + scope.valueCount > MAX_VALUES) {
    return `it has more than the limit of ${MAX_VALUES} values`;
  }
  return null;
}
