import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { exportsOf } from "../src/declarations.ts"
import { allSnippets, filesMatching, published, read, root } from "../src/snippets.ts"
import { compile, expectOutputs, simulates } from "./outputs.ts"

const pages = filesMatching("*.md")
const sources = filesMatching(...published.map((name) => `packages/${name}/src`))
const snippets = allSnippets()

it("every TypeScript block of the manual and the JSDoc compiles", () => {
  expect(snippets.map(({ file }) => file)).toEqual(
    expect.arrayContaining(["README.md", "packages/core/src/Pipeline.ts"]),
  )
  expect(compile(snippets)).toEqual({ stdout: "", status: 0 })
})

expectOutputs(snippets.filter((snippet) => !simulates(snippet)))

it("every link leads to a file and a heading", () => {
  const anchors = (file) =>
    Array.from(read(file).matchAll(/^#+ (.*)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    )
  const broken = pages.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g))
      .filter(([, path, anchor]) => {
        const target = path === "" ? page : join(dirname(page), path)
        return !existsSync(join(root, target)) || (anchor !== undefined && !anchors(target).includes(anchor))
      })
      .map(([link]) => `${page}: ${link}`),
  )
  expect(broken).toEqual([])
})

it("every export outside `internal` has JSDoc", () => {
  const bare = sources
    .filter((file) => !file.includes("/internal/"))
    .flatMap((file) =>
      Array.from(
        read(file).matchAll(/(?<!\*\/\n)^export (?:const|class|function|interface|type) (\w+)/gm),
        ([, name]) => `${file}: ${name}`,
      ),
    )
  expect(bare).toEqual([])
})

it("every strategy, Layer, constructor and member of a cache or a writer has an example", () => {
  const exported = published.flatMap((name) => exportsOf(`packages/${name}/src/index.ts`))
  // They are told by their names. A strategy is in no namespace.
  const taught = [
    ...exported.filter(({ name }) => /^with[A-Z]|(^|\.)(layer|make|build|by)([A-Z]\w*)?$/.test(name)),
    ...exported.filter(({ name }) => /(Cache|Writer)$/.test(name)).flatMap(({ members }) => members),
  ]
  expect(taught.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["withBloom", "RedisStore.layerCluster", "Laws.make", "Cache.get", "TagWriter.write"]),
  )
  expect(taught.filter(({ comment }) => !/@example\s+\* ```ts\n/.test(comment)).map(({ name }) => name)).toEqual([])
})
