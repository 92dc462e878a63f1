import { expect, it } from "vitest"
import { backwardImports, circles, unstableUses } from "../src/imports.ts"
import { filesMatching, published, read } from "../src/snippets.ts"

const sources = filesMatching(...published.map((name) => `packages/${name}/src`))

it("imports run one way", () => {
  expect(sources).toContain("packages/core/src/internal/read/gate.ts")
  expect(sources.flatMap((file) => backwardImports(file, read(file)))).toEqual([])
})

it.each([
  ["core/src/internal/load/join.ts", "../read/gate.ts"],
  ["core/src/internal/load/join.ts", "../write/writer.ts"],
  ["core/src/internal/lookup/lookup.ts", "../load/join.ts"],
  ["core/src/internal/tags/prove.ts", "../session/session.ts"],
  ["core/src/internal/codec/value/value.ts", "../key/key.ts"],
  ["core/src/internal/codec/key/key.ts", "../../build.ts"],
  ["core/src/internal/runtime/batcher.ts", "../../Hooks.ts"],
  ["core/src/internal/read/get.ts", "../../strategies/jitter.ts"],
  ["core/src/internal/read/get.ts", "../../index.ts"],
  ["core/src/store/Protocol.ts", "../internal/runtime/batcher.ts"],
  ["core/src/strategies/jitter.ts", "../internal/read/gate.ts"],
  ["core/src/strategies/jitter.ts", "../store/internal/stateTable.ts"],
  ["core/src/internal/elsewhere/new.ts", "../runtime/batcher.ts"],
  ["redis/src/internal/client/primary.ts", "../store/names.ts"],
  ["redis/src/internal/client/primary.ts", "../lua/vetting.ts"],
  ["postgres/src/internal/sql/install.ts", "../watch/outbox.ts"],
])("%s may not import %s", (file, path) => {
  expect(backwardImports(`packages/${file}`, `import type { X } from "${path}"`)).toHaveLength(1)
})

const textsIn = (folder) => new Map(filesMatching(`${folder}/*.ts`).map((file) => [file, read(file)]))

it.each([...published.map((name) => `packages/${name}/src`), "example/src", "tools/*/src"])(
  "no files of %s import each other in a circle",
  (folder) => {
    const texts = textsIn(folder)
    expect(texts.size).toBeGreaterThan(5)
    expect(circles(texts)).toEqual([])
  },
)

it.each([
  'import { Site } from "./site.ts"',
  'import type { Site } from "./site.ts"',
  'import {\n  type Site,\n} from "../sim/site.ts"',
  'export type { Site } from "./site.ts"',
  'type Site = import("./site.ts").Site',
  'import "./site.ts"',
])("a circle is found when it is closed by %j", (line) => {
  const sim = "packages/testkit/src/internal/sim"
  const texts = textsIn("packages/testkit/src")
  texts.set(`${sim}/host.ts`, `${line}\n${texts.get(`${sim}/host.ts`)}`)
  const found = circles(texts)
  expect(found).not.toEqual([])
  for (const circle of found) expect(circle).toContain(`${sim}/host.ts → ${sim}/site.ts`)
})

it("a circle may be long, and neither two ways to one file nor a comment makes one", () => {
  const texts = new Map([
    ["a.ts", 'import "./b.ts"\nimport "./c.ts"'],
    ["b.ts", 'import "./c.ts"'],
    ["c.ts", '// import "./a.ts"'],
  ])
  expect(circles(texts)).toEqual([])
  expect(circles(texts.set("c.ts", 'import "./a.ts"'))).toEqual(["a.ts → b.ts → c.ts → a.ts"])
})

it("one file of a package has all that is unstable in Effect", () => {
  const users = sources.filter((file) => unstableUses(read(file)).length > 0).sort()
  expect(users).toEqual([
    "packages/core/src/unstable.ts",
    "packages/postgres/src/internal/unstable.ts",
    "packages/promise/src/internal/unstable.ts",
    "packages/testkit/src/internal/unstable.ts",
  ])
  expect(unstableUses(read(users[0]))).toEqual(
    expect.arrayContaining(["Metric.registerUnsafe", "effect/sql/SqlClient"]),
  )
})
