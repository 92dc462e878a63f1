/**
 * `pnpm mutate:sql`. All the faults of the analysis share one process and its servers: each has its own copy of the analysis's
 * modules, under `?fault=N`, and the Layer calls whichever the test has chosen.
 */
import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { defineConfig } from "vitest/config"
import { plant, root } from "./src/Fault.ts"
import { sql } from "./src/faults/sql.ts"

const ANALYST = join(root, "packages/postgres/src/internal/analysis/analyst.ts")
const MARK = "?fault="

export default defineConfig({
  root,
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  test: { include: ["packages/postgres/test/tracking/planted.ts"], testTimeout: 600_000, reporters: "verbose" },
  plugins: [
    {
      name: "plant",
      enforce: "pre",
      resolveId: (source, importer = "") => {
        const [path, fault] = importer.split(MARK)
        // The Layer knows a refusal by its class, so there is one copy of that.
        const isCopied = fault !== undefined && source.startsWith("./") && source !== "./terms.ts"
        return isCopied ? join(dirname(path!), source) + MARK + fault : null
      },
      load: (id) => {
        const [path, fault] = id.split(MARK)
        if (id === ANALYST) return "export const makeAnalyst = (...args) => globalThis.planted.makeAnalyst(...args)"
        if (fault === undefined) return null
        const mutant = plant(sql[Number(fault)]!)
        return mutant.path === path ? mutant.source : readFileSync(path!, "utf8")
      },
    },
  ],
})
