/**
 * How long a get inside a transaction waits for a shared load, which may be waiting for that transaction's connection.
 * While the pool is full each such wait keeps it full, so what one has learnt must spare the others.
 *
 * @module
 */
import type * as Context from "effect/Context"
import { sqlClientKeyIn, type SqlTransaction } from "../../../unstable.ts"

/** For all the gets of one transaction together. */
const PATIENCE_MS = 1_000
/** How long a pool counts as full after the last sign of it. */
const FULL_FOR_MS = 1_000

const waitedMs = new WeakMap<SqlTransaction, number>()
const fullUntil = new WeakMap<object, number>()

/** One get's wait. */
export interface Patience {
  /** Whether it should end. Time counts against the transaction up to the last call of this. */
  readonly hasRunOut: () => boolean
  /** Says that a lookup which began later, and needed no connection, has overtaken the shared one. */
  readonly foundPoolFull: () => void
}

export const patienceOf = (
  transaction: SqlTransaction,
  context: Context.Context<never>,
  now: () => number,
): Patience => {
  const pool = sqlClientKeyIn(context)!
  const since = now() - (waitedMs.get(transaction) ?? 0)
  return {
    hasRunOut: () => {
      waitedMs.set(transaction, Math.max(waitedMs.get(transaction) ?? 0, now() - since))
      return now() - since >= PATIENCE_MS || now() < (fullUntil.get(pool) ?? -Infinity)
    },
    foundPoolFull: () => void fullUntil.set(pool, now() + FULL_FOR_MS),
  }
}
