import { expect, it } from "vitest"
import { filesMatching, published, read } from "../src/snippets.ts"

it.each([
  ["core runs anywhere", "packages/core/src", /^node:/],
  ...published.map((name) => [
    `${name} imports Effect by module, which bundlers can trim`,
    `packages/${name}/src`,
    /^effect$/,
  ]),
  ["a built-in strategy has no private door", "packages/core/src/strategies", /internal/],
  ["the Redis store uses only core's public entry", "packages/redis/src", /core\//],
  ["the testkit uses only core's public entry", "packages/testkit/src", /core\//],
  ["the Postgres watcher uses only core's public entry, and no driver", "packages/postgres/src", /core\/|^@effect/],
])("%s", (_, folder, forbidden) => {
  const imports = filesMatching(folder).flatMap((file) =>
    Array.from(read(file).matchAll(/^(?! +\*).*from "(.*)"/gm), ([, to]) => to),
  )
  expect(imports).toContain("effect/Effect")
  expect(imports.filter((to) => forbidden.test(to))).toEqual([])
})
