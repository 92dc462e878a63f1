import { expect, it } from "vitest"
import { filesMatching, read } from "../src/snippets.ts"

it("the start and the guides together stay under 10,000 words, code included", () => {
  const pages = filesMatching("docs/start/*.md", "docs/guides/*.md")
  expect(pages).toEqual(expect.arrayContaining(["docs/start/node.md", "docs/guides/testing.md"]))
  expect(pages.flatMap((page) => read(page).match(/\S+/g)).length).toBeLessThan(10_000)
})

it("the table of contents lists every page once", () => {
  const contents = "docs/README.md"
  const listed = Array.from(read(contents).matchAll(/^- \[.*?\]\((.*?)\)/gm), ([, path]) => `docs/${path}`)
  expect([contents, ...listed].sort()).toEqual(filesMatching("docs/*.md").sort())
})
