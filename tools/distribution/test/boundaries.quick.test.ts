import { expect, it } from "vitest"
import { filesMatching, read } from "../src/snippets.ts"

it.each([
  ["core runs anywhere", "packages/core/src", /^node:/],
  ["a built-in strategy has no private door", "packages/core/src/strategies", /internal/],
  ["the Redis store uses only core's public entry", "packages/redis/src", /core\//],
  ["the testkit uses only core's public entry", "packages/testkit/src", /core\//],
  ["the Postgres watcher uses only core's public entry, and no driver", "packages/postgres/src", /core\/|^@effect/],
])("%s", (_, folder, forbidden) => {
  const imports = filesMatching(folder).flatMap((file) =>
    Array.from(read(file).matchAll(/from "(.*)"/g), ([, to]) => to),
  )
  expect(imports).toContain("effect")
  expect(imports.filter((to) => forbidden.test(to))).toEqual([])
})
