/**
 * `pnpm bench`. The report goes to standard output, and progress to standard error.
 *
 * @module
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { startRedis } from "@seawall/servers"
import { Console, Effect } from "effect"
import { parseOptions, type SectionName, USAGE } from "./options.ts"
import { infoText } from "./redisInfo.ts"
import { describeRun, writePage } from "./report/page.ts"
import type { Section } from "./run.ts"
import { behaviour } from "./sections/behaviour.ts"
import { commits } from "./sections/commits.ts"
import { feed } from "./sections/feed.ts"
import { outage } from "./sections/outage.ts"
import { bloom, keys, scale, waiters } from "./sections/scale.ts"
import { stampede } from "./sections/stampede.ts"
import { testkit } from "./sections/testkit.ts"
import { throughput } from "./sections/throughput.ts"
import { readTrace, trace } from "./sections/trace.ts"
import { triggers } from "./sections/triggers.ts"
import { yardstick } from "./sections/yardstick.ts"
import { BenchError, compile } from "./workers.ts"

const sections: Record<SectionName, Section> = {
  throughput,
  behaviour,
  stampede,
  feed,
  outage,
  yardstick,
  commits,
  triggers,
  keys,
  waiters,
  bloom,
  scale,
  testkit,
  trace,
}

const orRefuse = <A>(attempt: () => A) =>
  Effect.try({ try: attempt, catch: (error) => new BenchError({ message: (error as Error).message }) })

const main = Effect.gen(function* () {
  const options = yield* orRefuse(() => parseOptions(process.argv.slice(2)))
  if (options === undefined) return yield* Console.log(USAGE)
  // A wrong path should not wait for the last section to be noticed.
  yield* orRefuse(() => options.trace === undefined || readTrace(options.trace))
  yield* compile
  const redis = yield* startRedis()
  const redisVersion = yield* Effect.promise(() => infoText(redis.admin, "server", "redis_version"))
  const description = describeRun(options.command, redisVersion)
  yield* Console.log(`${description}\n`)

  // The page's head describes the run of its comparisons. A section that is run without them names its own command.
  const heads = options.sections.includes("throughput")
  for (const name of options.sections) {
    yield* Console.error(`Running ${name} (${Math.round(process.uptime())} s in)`)
    yield* Effect.promise(() => redis.admin.flushall())
    const report = yield* Effect.scoped(sections[name]({ ...options, redis }))
    for (const [title, block] of Object.entries(report.blocks)) yield* Console.log(`## ${title}\n\n${block}\n`)
    const blocks = heads
      ? { ...report.blocks, run: description }
      : { [name]: `${report.blocks[name]}\n\nFrom \`${options.command}\`.` }
    if (options.write) yield* orRefuse(() => writePage({ ...report, blocks }))
  }
  yield* Console.error(`Done in ${Math.round(process.uptime())} s`)
})

main.pipe(
  Effect.scoped,
  Effect.catchTag("BenchError", ({ message }) =>
    Effect.andThen(
      Console.error(message),
      Effect.sync(() => void (process.exitCode = 1)),
    ),
  ),
  NodeRuntime.runMain,
)
