import { expect, it } from "vitest"
import { allSnippets, read, snippetsAt } from "../src/snippets.ts"
import { compile, expectOutputs } from "./outputs.ts"

/** The manual of 0.2.0. */
const samples = snippetsAt("f677199")

/** The samples that print something else today, each with the words of its upgrade step. They must still compile. */
const PRINT_OTHERWISE = {
  // Its violation is found on another node.
  "docs/simulator.md:74": "A seed gives other scenarios, and saved ones still replay",
}

const placeOf = ({ file, line }) => `${file}:${line}`

it("every sample of the last release's manual still compiles", () => {
  expect(samples.map(({ file }) => file)).toEqual(
    expect.arrayContaining([
      "README.md",
      "docs/strategies/bloom.md",
      "packages/redis/README.md",
      "packages/core/src/Tags.ts",
    ]),
  )
  expect(compile(samples)).toEqual({ stdout: "", status: 0 })
})

it("each sample that is excused has its upgrade step in the changelog", () => {
  const [sinceThen] = read("CHANGELOG.md").split("\n## 0.2.0\n")
  for (const [place, step] of Object.entries(PRINT_OTHERWISE)) {
    expect(samples.map(placeOf)).toContain(place)
    expect(sinceThen).toContain(step)
  }
})

// A sample that today's manual has word for word is run with that.
const today = allSnippets()
const isCurrent = ({ code, output }) => today.some((sample) => sample.code === code && sample.output === output)

expectOutputs(samples.filter((sample) => !isCurrent(sample) && !(placeOf(sample) in PRINT_OTHERWISE)))
