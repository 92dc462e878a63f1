import { caughtBy, type Fault } from "../Fault.ts"

const by = (title: string, file: string, ...rows: Parameters<typeof caughtBy>[2]) =>
  caughtBy(`packages/promise/test/pool.test.ts > ${title}`, `postgres/src/internal/pool/${file}`, rows)

/** Faults in the wrapper round a pool of node-postgres. */
export const pool: ReadonlyArray<Fault> = [
  by(
    "shows before it returns",
    "statements.ts",
    ["a write through the pool does not wait to settle", "await settle(follower", "void settle(follower"],
    ["statements that failed after a COMMIT do not settle", "steps.length === 1 && ", ""],
    ["a write through a cursor does not settle", "due && settle(follower.settleLater(due))", "due"],
  ),
  by(
    "what cannot be followed",
    "statements.ts",
    ["a value is stored although one of its queries failed", "lookups.refuse(tracked, FAILED)", ""],
    ["a value that was read through a cursor is stored", "lookups.refuse(tracked, CURSOR)", ""],
  ),
  by("a query behind a queue", "statements.ts", [
    "a query that strays from an ended load goes unnoticed",
    "lookups.refuse(lookups.running(), STRAY)",
    "void 0",
  ]),
  by(
    "no open transaction gets back",
    "wrap.ts",
    ["an open transaction gets back into the pool", "discard || state.inTransaction", "discard"],
    ["a BEGIN on the pool is sent", "if (opensTransaction(statement))", "if (false)"],
  ),
  by(
    "a cache without tracking is refused",
    "wrap.ts",
    ["a load on its caller's open transaction is stored", "sender.keepOutOfStore()", "void 0"],
    ["a write that ends before its COMMIT is let through", "change !== around && writes(statement)", "false"],
  ),
  by("others wait in order", "wrap.ts", [
    "the pool keeps no connection for loads",
    "pool.options.max - 1",
    "pool.options.max",
  ]),
].flat()
