/**
 * The rules for what the published source may import.
 *
 * @module
 */
import { posix } from "node:path"
import { read } from "./snippets.ts"

/** The parts of each package, from the top down. A part may import itself and those in lower rows. */
const ranks: Record<string, ReadonlyArray<ReadonlyArray<string>>> = {
  "packages/core/src/": [
    [
      "Pipeline.ts",
      "CacheWriter.ts",
      "Tags.ts",
      "Strategy.ts",
      "MemoryStore.ts",
      "OpenStores.ts",
      "KeyText.ts",
      "SqlTags.ts",
      "Custom.ts",
    ],
    ["internal/build.ts"],
    ["internal/hooks.ts", "internal/write/"],
    ["internal/read/"],
    ["internal/load/"],
    ["internal/lookup/"],
    ["internal/parts.ts", "internal/detach.ts", "internal/spec.ts"],
    ["internal/session/"],
    ["internal/tags/"],
    ["internal/codec/version.ts", "internal/codec/attempt.ts", "internal/telemetry.ts"],
    ["internal/codec/key/"],
    ["internal/codec/value/"],
    ["internal/codec/schema/"],
    ["Hooks.ts"],
    ["Cache.ts"],
    ["CacheError.ts"],
    ["internal/runtime/"],
    ["store/"],
  ],
  "packages/redis/src/": [
    ["cli/"],
    ["RedisStore.ts"],
    ["internal/build.ts"],
    ["internal/recovery/"],
    ["internal/store/"],
    ["internal/lua/"],
    ["internal/client/"],
  ],
  "packages/postgres/src/": [
    ["NodePostgres.ts"],
    ["Postgres.ts", "withSqlTracking.ts"],
    ["internal/pool/"],
    ["internal/tracking/"],
    ["internal/watch/", "internal/analysis/"],
    ["internal/feed/", "internal/fit.ts"],
    ["internal/sql/", "internal/rows.ts"],
    ["internal/unstable.ts"],
  ],
  "packages/promise/src/": [
    ["createSeawall.ts", "migrations.ts"],
    ["internal/cache.ts", "internal/store.ts"],
    ["internal/postgres.ts", "internal/load.ts", "internal/strategies.ts", "internal/writer.ts"],
    ["internal/engine.ts"],
    ["internal/values/", "internal/keys.ts", "internal/logger.ts"],
    ["internal/errors.ts"],
    ["internal/words.ts", "internal/unstable.ts"],
  ],
}

/** Whether a file may import another of its package, both given from the package's `src`. */
const allows = (rows: ReadonlyArray<ReadonlyArray<string>>, from: string, to: string): boolean => {
  const partOf = (file: string) => rows.flat().find((part) => file.startsWith(part))
  const rankOf = (part: string) => rows.findIndex((row) => row.includes(part))
  const [importer, imported] = [partOf(from), partOf(to)]
  if (to.startsWith("strategies/")) return from === "index.ts" || from.startsWith("strategies/")
  // Outside the table, only public modules know each other, so a new folder has to be given its place.
  if (importer === undefined) return !from.startsWith("internal/") && !/(^|\/)internal\//.test(to)
  if (imported === undefined) return !to.startsWith("internal/") && to !== "index.ts"
  return importer === imported || rankOf(importer) < rankOf(imported)
}

const withoutComments = (text: string): string => text.replace(/^ *(\/?\*|\/\/).*$/gm, "")

/** The project's files that a file's text imports or exports from, for their types too. */
const importsOf = (file: string, text: string): Array<string> =>
  Array.from(withoutComments(text).matchAll(/(?:from|import) ?\(?"(\.[^"]*)"/g), ([, path]) =>
    posix.join(file, "..", path!),
  )

/** The imports in a file's text that run against the arrows. */
export const backwardImports = (file: string, text: string): Array<string> => {
  const [root, rows] = Object.entries(ranks).find(([root]) => file.startsWith(root)) ?? []
  if (root === undefined || rows === undefined) return []
  return importsOf(file, text)
    .filter((target) => !allows(rows, file.slice(root.length), target.slice(root.length)))
    .map((target) => `${file} imports ${target}`)
}

/** Chains of imports that lead back to their start, among files that are given with their texts. Each tangle gives one at least. */
export const circles = (texts: ReadonlyMap<string, string>): Array<string> => {
  const found: Array<string> = []
  const seen = new Set<string>()
  const visit = (file: string, chain: ReadonlyArray<string>): void => {
    if (chain.includes(file)) found.push([...chain.slice(chain.indexOf(file)), file].join(" → "))
    if (seen.has(file)) return
    seen.add(file)
    for (const next of new Set(importsOf(file, texts.get(file) ?? ""))) visit(next, [...chain, file])
  }
  for (const file of texts.keys()) visit(file, [])
  return found
}

const known = new Map<string, ReadonlyArray<string>>()

const unstableMembersOf = (module: string): ReadonlyArray<string> => {
  if (!known.has(module)) {
    const marked = /@stability (?:unstable|experimental)\n(?: \*.*\n)+export \w+ (\w+)/g
    known.set(
      module,
      Array.from(read(`node_modules/effect/src/${module}.ts`).matchAll(marked), ([, name]) => name!),
    )
  }
  return known.get(module)!
}

/** What a file's text takes from Effect that Effect does not promise to keep. Its subfolders are all of that kind. */
export const unstableUses = (text: string): Array<string> => {
  const code = withoutComments(text)
  const modules = Array.from(code.matchAll(/\* as (\w+) from "effect\/([A-Z]\w*)"/g))
  const members = modules.flatMap(([, name, module]) =>
    [...new Set(code.match(new RegExp(`\\b${name}\\.\\w+`, "g")))].filter((use) =>
      unstableMembersOf(module!).includes(use.slice(name!.length + 1)),
    ),
  )
  return [...members, ...(code.match(/(?<=from ")effect\/(?!testing)[a-z][^"]*/g) ?? [])]
}
