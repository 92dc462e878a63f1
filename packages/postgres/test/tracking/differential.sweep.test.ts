/** The differential test at length. SQL_ON is Postgres or PGlite, SQL_SEED any text, and SQL_CHANGES how many results must change. */
import { it } from "vitest"
import { scenario } from "../support.ts"
import { DATABASES } from "./statements/databases.ts"
import { compare } from "./statements/differential.ts"

const { SQL_ON = "Postgres", SQL_SEED = "2", SQL_CHANGES = "3000" } = process.env
const changes = Number(SQL_CHANGES)

scenario(
  (name, test) => it(name, { timeout: 120_000 + 100 * changes }, test),
  `no result is stale in ${changes} that change on ${SQL_ON}, with seed ${SQL_SEED}`,
  DATABASES[SQL_ON],
  function* (database) {
    let shown = 0
    const show = (counts) => {
      if (counts.changed < Math.min(shown + 2_000, changes)) return
      shown = counts.changed
      console.log(JSON.stringify(counts))
    }
    yield* compare(database, { seed: SQL_SEED, changes, show })
  },
)
