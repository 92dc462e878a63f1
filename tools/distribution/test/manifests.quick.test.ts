import { expect, it } from "vitest"
import { published, read } from "../src/snippets.ts"

const whole = JSON.parse(read("package.json"))
const packages = published.map((name) => JSON.parse(read(`packages/${name}/package.json`)))

const listed = (manifests, field) => {
  const entries = manifests.flatMap((manifest) => Object.entries(manifest[field] ?? {}))
  return new Set(entries.filter(([name]) => !name.startsWith("@seawall/")).map((entry) => entry.join("@")))
}

// npm installs a git repository as one package, by its root package.json.
it.each(["dependencies", "peerDependencies", "optionalDependencies"])("the root has the packages' %s", (field) => {
  expect(listed([whole], field)).toEqual(listed(packages, field))
})

it("the root exports each package", () => {
  const entries = Object.values(whole.exports).map((entry) => entry.default)
  expect(entries.toSorted()).toEqual(published.map((name) => `./packages/${name}/dist/index.js`).toSorted())
})

it("every package has the root's version, and asks for core in that version", () => {
  for (const { name, version, peerDependencies } of packages) {
    expect(version, name).toBe(whole.version)
    if (name !== "@seawall/core") expect(peerDependencies["@seawall/core"], name).toBe(`^${whole.version}`)
  }
})
