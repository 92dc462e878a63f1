/**
 * How a race on one key becomes a race on what a value rests on: its reads go to an outer entry, and its changes to a tag
 * or an inner key of that entry.
 *
 * @module
 */
import type fc from "fast-check"
import type { CacheName, Recipe, Step, Target } from "../../../Scenario.ts"
import { among } from "./arbitraries.ts"
import type { Move } from "./parts.ts"

type Renaming = Readonly<Record<string, string>>

export interface Layout {
  readonly recipes: ReadonlyArray<Recipe>
  readonly reads: CacheName
  readonly changes: Target
  /** The key that is read, and the key or the tag that is changed, in place of each of a move's. */
  readonly outer: Renaming
  readonly inner: Renaming
}

// `z` has no row at first, and an absent value shows nothing of what it was made of.
const Z_IN_Y = { z: "y" }
const tagged: ReadonlyArray<Recipe> = [
  { key: "x", tags: ["x"] },
  { key: "y", tags: ["y", "z"] },
]
const derived = (...usesOfY: ReadonlyArray<string>): ReadonlyArray<Recipe> => [
  { cache: "second", key: "x", uses: ["x"] },
  { cache: "second", key: "y", uses: usesOfY, together: true },
]
const readTwice = derived("y", "z").map((recipe) => ({ ...recipe, usesLater: recipe.uses }))
const tree: Recipe = { key: "x", uses: ["y", "z"] }

/** A tag of the value itself, or of an inner one. */
export const onTags: fc.Arbitrary<Layout> = among<Layout>(
  [4, { recipes: tagged, reads: "first", changes: "tags", outer: Z_IN_Y, inner: {} }],
  [1, { recipes: [...tagged, ...derived("y")], reads: "second", changes: "tags", outer: Z_IN_Y, inner: {} }],
)

/** The second cache's `x` gets `y`, and then an `x` that gets `y` too. */
export const diamond: ReadonlyArray<Recipe> = [
  { key: "x", uses: ["y"] },
  { cache: "second", key: "x", uses: ["y", "x"] },
]

/** A key of another cache, one of the same, one that is two levels down, or one that is read twice or by two paths. */
export const onInnerKeys: fc.Arbitrary<Layout> = among<Layout>(
  [2, { recipes: readTwice, reads: "second", changes: "first", outer: Z_IN_Y, inner: {} }],
  [3, { recipes: derived("y", "z"), reads: "second", changes: "first", outer: Z_IN_Y, inner: {} }],
  [1, { recipes: [tree], reads: "first", changes: "first", outer: { y: "x", z: "x" }, inner: { x: "y" } }],
  [2, { recipes: [tree, ...derived("x")], reads: "second", changes: "first", outer: Z_IN_Y, inner: { x: "y" } }],
  [1, { recipes: diamond, reads: "second", changes: "first", outer: { y: "x", z: "x" }, inner: { x: "y" } }],
)

const renamed = (keys: ReadonlyArray<string>, names: Renaming) => [...new Set(keys.map((key) => names[key] ?? key))]

const laidOut = ({ reads, changes, outer, inner }: Layout, step: Step): Step => {
  if ("cache" in step && step.cache !== undefined) return step
  const ofTags = changes === "tags"
  if (step.do === "edit") return { ...step, cache: changes, key: inner[step.key] ?? step.key }
  if (step.do === "evictEntry") return { ...step, key: outer[step.key] ?? step.key }
  if (step.do === "evictAll" || step.do === "evictTag") {
    const part = "part" in step ? step.part : "all"
    const { at, key } = step
    return ofTags
      ? { at, do: "evictTag", key, part }
      : { at, do: part === "all" ? "evictAll" : "evictEntry", key: inner[key] ?? key }
  }
  // A log is to a tag what the filter is to a key: it is told before each change.
  if (ofTags && step.do === "evictFilter") return { at: step.at, do: "evictTag", key: "x", part: "log" }
  if (ofTags && "on" in step && step.on === "filter.add") return { ...step, on: "Note" }
  if (step.do === "refuse" && step.key !== undefined) return { ...step, key: inner[step.key] ?? step.key }
  if (!("keys" in step)) return step
  if (step.do.startsWith("get") || step.do === "refresh")
    return { ...step, cache: reads, keys: renamed(step.keys, outer) }
  const change = { ...step, cache: changes, keys: renamed(step.keys, inner) }
  if (!ofTags) return change
  if (change.do === "set" || change.do === "expire") return { ...change, do: "invalidate" }
  return change.do === "transaction" && (change.via === "set" || change.via === "expire" || change.via === "refresh")
    ? { ...change, via: "write" }
    : change
}

/** A step that names its cache stays as it is. */
export const layOut = (layout: Layout, move: Move): Move => move.map((step) => laidOut(layout, step))

/** Each get asks for another key first, so that its own is a later one of every batch. */
export const behindAnother = (move: Move): Move =>
  move.map((step) =>
    step.do === "get" ? { ...step, do: "getMany", keys: [step.keys[0] === "y" ? "x" : "y", ...step.keys] } : step,
  )
