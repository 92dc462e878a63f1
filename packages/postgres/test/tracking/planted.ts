/** The tests of `pnpm mutate:sql`, whose configuration plants the faults. */
import { fileURLToPath } from "node:url"
import { Cause, Effect, Exit } from "effect"
import { expect, it } from "vitest"
import { sql } from "../../../../tools/mutate/src/faults/sql.ts"
import { scenario } from "../support.ts"
import { DATABASES } from "./statements/databases.ts"
import { compare } from "./statements/differential.ts"

const { SQL_SEED = "2", SQL_CHANGES = "5000" } = process.env
const analyst = fileURLToPath(new URL("../../src/internal/analysis/analyst.ts", import.meta.url))

for (const [index, { name }] of sql.entries()) {
  scenario(it, name, DATABASES.Postgres, function* (database) {
    globalThis.planted = yield* Effect.promise(() => import(`${analyst}?fault=${index}`))
    const exit = yield* Effect.exit(compare(database, { seed: SQL_SEED, changes: Number(SQL_CHANGES) }))
    const outcome = Exit.isFailure(exit) ? String(Cause.squash(exit.cause)) : "it got through"
    const caught = /a stale result after \d+ changed ones/
    expect(outcome).toMatch(caught)
    console.log(`${name}: ${caught.exec(outcome)}`)
  })
}
