import { caughtBy, type Fault } from "../Fault.ts"

const FEED = "feed run"
const LAYER = "Layer run"
const WRITES = "packages/postgres/test/layer/writes.test.ts"

const by = (test: string, file: string, ...rows: Parameters<typeof caughtBy>[2]) =>
  caughtBy(test, `postgres/src/internal/${file}`, rows)

const feed = [
  by(
    FEED,
    "feed/ranges.ts",
    ["a range skips the transaction after an open one", '(ORDER BY edge)", 1)', '(ORDER BY edge)", 2)'],
    ["the cleaning goes by the newest position", ".sort(ascending)[0]!", ".sort(ascending).at(-1)!"],
  ),
  by(
    FEED,
    "feed/batches.ts",
    [
      "a cursor forgets which transactions were open",
      "SET passed = ${NOW}, cut_at",
      "SET passed = format('%1$s:%1$s:', pg_snapshot_xmax(${NOW}))::pg_snapshot, cut_at",
    ],
    ["the rest of a batch begins a transaction late", "BigInt(last) + 1n", "BigInt(last) + 2n"],
    ["the rest of a long transaction begins a row late", "leave(last, next.n,", "leave(last, `${next.n} + 1`,"],
  ),
  by(
    FEED,
    "watch/batch.ts",
    [
      "only an outage brings a handler's rows back",
      'if (outcome === "done") setbacks.delete(change)',
      'if (outcome !== "outage") setbacks.delete(change)',
    ],
    ["a retry loses the row between its halves", "changes.slice(middle)]", "changes.slice(middle + 1)]"],
  ),
  by(
    LAYER,
    "tracking/changes.ts",
    [
      "a changed row fires only the tags of its new values",
      "changes.flat().filter(",
      "changes.map(([before, after]) => after ?? before).filter(",
    ],
    [
      "a pass moves the cursor past what it has read",
      "const snapshot = `'${to}'::pg_snapshot`",
      "const snapshot = NOW",
    ],
  ),
]

const readYourWrites = [
  by(
    LAYER,
    "tracking/client.ts",
    [
      "a transaction settles before its COMMIT",
      "Effect.andThen(client.afterCommit(settle), body)",
      "Effect.tap(body, settle)",
    ],
    [
      "a write in the wrapped client's transaction settles at once",
      "client.afterCommit(follower.settle(due))",
      "follower.settle(due)",
    ],
    [
      "a write that is streamed does not settle",
      "Stream.ensuring(Stream.onError(send(before), lookups.failed), after(atOnce))",
      "Stream.onError(send(before), lookups.failed)",
    ],
  ),
  by(`${WRITES} > interrupted after its COMMIT`, "tracking/client.ts", [
    "a write that is interrupted does not settle",
    "() =>\n          after(atOnce),",
    "() => Effect.void,",
  ]),
  by(LAYER, "tracking/steps.ts", [
    "a write inside WITH is taken for a read",
    'fields.some(([name]) => WRITES.has(name) || name === "is_from")',
    'WRITES.has(kind) || fields.some(([name]) => name === "is_from")',
  ]),
  by(
    LAYER,
    "tracking/follower.ts",
    [
      "a writer settles for a pass that began before its COMMIT",
      "next = newRound()\n      polled = false\n      const exit = yield* Effect.exit(pass(mine.due, mustAdvance))",
      "polled = false\n      const exit = yield* Effect.exit(pass(mine.due, mustAdvance))\n      next = newRound()",
    ],
    [
      "a writer keeps its copies when the store has not confirmed",
      "fired ? Effect.void : invalidator.distrust(unhandled)",
      "Effect.void",
    ],
    ["the cursor moves on while the store is down", 'if (!fired) return report.incident("store", STORE_DOWN)', ""],
    ["a process that cannot wait to settle is not behind", "awaited = next\n        ask(due)", "ask(due)"],
  ),
  by(`${WRITES} > another process has fired its rows`, "tracking/follower.ts", [
    "a writer keeps its copies of rows that another process has fired",
    "yield* Effect.scoped(invalidator.distrust(handled))",
    "",
  ]),
  by(`${WRITES} > no connection to settle with`, "tracking/follower.ts", [
    "a writer whose pass is late goes on as if it had settled",
    "if (Option.isNone(ended)) yield* settleLater(due)",
    "",
  ]),
]

/** Faults in the feed, and in what lets a process read its own writes. */
export const postgres: ReadonlyArray<Fault> = [...feed, ...readYourWrites].flat()
