/**
 * What every section is given, and what it gives back.
 *
 * @module
 */
import type { RedisServer } from "@seawall/servers"
import type { Effect, Scope } from "effect"
import type { Setup } from "./contestants/contestant.ts"
import type { Contestant } from "./contestants/index.ts"
import type { Options } from "./options.ts"
import type { BenchError } from "./workers.ts"
import { workloads } from "./workloads.ts"

/** A run's options, and its Redis, which is empty when a section begins. */
export interface Run extends Options {
  readonly redis: RedisServer
}

/** What a section found. */
export interface Report {
  /** Markdown, by its title, which for some is also a place in `docs/performance.md`. */
  readonly blocks: Readonly<Record<string, string>>
  /** An SVG. */
  readonly chart?: string
}

/** One part of the benchmark. */
export type Section = (run: Run) => Effect.Effect<Report, BenchError, Scope.Scope>

/** A set-up on the run's Redis, for the run's keys and one call at a time unless `rest` says otherwise. */
export const setupOn = (run: Run, use: Setup["use"], prefix: string, rest?: Partial<Setup>): Setup => ({
  use,
  prefix,
  url: run.redis.url,
  concurrent: false,
  keys: run.sizes.keys,
  capacity: run.sizes.keys,
  ...rest,
})

/** The run's contestants that take part in a workload, less the floors. */
export const librariesIn = (run: Run, workload: string): Array<Contestant> => {
  const { entrants } = workloads.find(({ id }) => id === workload)!
  return run.contestants.filter(({ id, kind }) => kind !== "floor" && entrants.includes(id))
}
