/**
 * A queue that does not keep each job's async context starts one lookup's job in another's, which is then credited with
 * its bare gets and tags. What shows is a load that has had none, while its cache's other loads have.
 *
 * @module
 */

/** How many gets and tags have found a load of one cache only through an `AsyncLocalStorage`. */
export interface BareUses {
  count: number
}

export const CROSSED =
  "a bare Effect.runPromise ran in one of its lookups, and may have been the work of another that ran at the same time, as behind p-queue or bottleneck. That one's value is returned but not stored. Run the effect with the lookup's own services: Effect.runPromiseWith(yield* Effect.context())."
