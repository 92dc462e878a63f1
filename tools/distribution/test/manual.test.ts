import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { afterAll, beforeAll, expect, it } from "vitest"
import { allSnippets, fileNameOf, filesMatching, published, read, root } from "../src/snippets.ts"
import { expectOutputs, simulates } from "./outputs.ts"

const pages = filesMatching("*.md")
const sources = filesMatching(...published.map((name) => `packages/${name}/src`))
const snippets = allSnippets()
const folder = join(root, "tools/distribution/.snippets/compiled")
const pathOf = (snippet) => join(folder, fileNameOf(snippet))

beforeAll(() => {
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { recursive: true })
  for (const snippet of snippets) writeFileSync(pathOf(snippet), snippet.code)
  const compilerOptions = { noUnusedLocals: false, noUnusedParameters: false, erasableSyntaxOnly: false }
  const config = { extends: join(root, "tsconfig.json"), compilerOptions, include: ["*.ts"] }
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config))
})
afterAll(() => rmSync(folder, { recursive: true }))

it("every TypeScript block of the manual and the JSDoc compiles", () => {
  expect(snippets.map(({ file }) => file)).toEqual(
    expect.arrayContaining(["README.md", "packages/core/src/Pipeline.ts"]),
  )
  const { stdout, status } = spawnSync(join(root, "node_modules/.bin/tsc"), ["-p", folder], { encoding: "utf8" })
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 })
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
