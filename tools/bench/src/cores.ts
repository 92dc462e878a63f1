/**
 * Where a benchmark's processes run. A round trip on loopback wakes a core twice, and on a virtual machine that can take
 * five times as long in one second as in the next. The kernel also moves a client onto its server's core and off it again.
 *
 * @module
 */
import { execFileSync, spawn } from "node:child_process"
import { availableParallelism } from "node:os"
import { Effect, type Scope } from "effect"

/** Only Linux lets a process be held on one core. */
export const canHoldCores: boolean = process.platform === "linux" && availableParallelism() > 1

const taskset = (...args: Array<string | number>) => execFileSync("taskset", args.map(String), { encoding: "utf8" })

/** The first two cores that this process may use, from a list such as "0-3,8". */
const firstTwoCores = (): readonly [number, number] => {
  const [, first, joint, second] = /: (\d+)([-,])(\d+)/.exec(taskset("-pc", process.pid))!
  return [Number(first), joint === "-" ? Number(first) + 1 : Number(second)]
}

/** It ends by itself if its parent is killed. */
const SPIN =
  "os.setPriority(19); for (const parent = process.ppid; process.ppid === parent; ) for (let i = 0; i < 1e8; i++);"

/**
 * Holds the servers on one core, and keeps that and a second from idling with a loop of the lowest priority. Gives the
 * function that holds a client's main thread on the second. Its other threads, as the collector's, stay free.
 */
export const holdCores = (
  servers: ReadonlyArray<number>,
): Effect.Effect<(client: number) => void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const cores = firstTwoCores()
    for (const pid of servers) taskset("-apc", cores[0], pid)
    for (const core of cores) {
      yield* Effect.acquireRelease(
        Effect.sync(() => spawn("taskset", ["-c", String(core), process.execPath, "-e", SPIN], { stdio: "ignore" })),
        (child) => Effect.sync(() => child.kill("SIGKILL")),
      )
    }
    return (client) => void taskset("-pc", cores[1], client)
  })
