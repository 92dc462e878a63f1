import type { StrategyDescription } from "@seawall/core"
import type { History } from "@seawall/testkit"
import { Effect, Latch, Random, type Scope, Semaphore, type Types } from "effect"
import type { CacheSpec, HostCalls } from "../harness/calls.ts"
import type { RemoteError } from "../harness/link.ts"
import { startWorker, type Worker } from "../harness/Worker.ts"
import type { Recorder } from "./Recorder.ts"

/** The live bytes of one process at one time. */
export interface HeapSample {
  readonly at: number
  readonly bytes: number
}

type Calls = Worker["call"]

/** A worker under a name that outlives it, whose calls are recorded. */
export interface Node {
  readonly name: string
  readonly strategies: ReadonlyArray<StrategyDescription>
  /** One list for each process that has had this name. */
  readonly heaps: ReadonlyArray<ReadonlyArray<HeapSample>>
  readonly sampleHeap: Effect.Effect<void>
  /** Records a call. A read gives its answers, and a change gives `undefined`. */
  readonly call: (
    member: History.Member,
    keys: ReadonlyArray<string>,
    run: (calls: Calls) => Effect.Effect<ReadonlyArray<number | undefined> | void, RemoteError>,
  ) => Effect.Effect<void>
  /** Records a `write`, or for several keys a `writeMany`, that leaves the rows there or not. */
  readonly write: (keys: ReadonlyArray<string>, exists: boolean) => Effect.Effect<void>
  /** Changes a row, and records a `set` of its new version. */
  readonly set: (key: string) => Effect.Effect<void>
  /** Closes its scope, and ends for good. */
  readonly exit: Effect.Effect<void>
  readonly killAndRestart: Effect.Effect<void>
  /** Keeps the process frozen for as long as `meanwhile` runs. */
  readonly pauseWhile: (meanwhile: Effect.Effect<unknown>) => Effect.Effect<void>
}

const latency = (maxMs: number) => Effect.flatMap(Random.nextBetween(0, maxMs), Effect.sleep)

const failureOf = ({ reason, message }: RemoteError): History.Outcome =>
  reason === "Defect" ? { _tag: "Defect", message } : { _tag: "Failure", error: reason }

/** Starts a node, until the scope closes. */
export const startNode: (name: string, spec: CacheSpec, recorder: Recorder) => Effect.Effect<Node, never, Scope.Scope> =
  Effect.fnUntraced(function* (name, spec, recorder) {
    const context = yield* Effect.context<Scope.Scope>()
    const up = Latch.makeUnsafe(true)
    const signals = Semaphore.makeUnsafe(1)
    const heaps: Array<Array<HeapSample>> = []
    // A node has one write of a key at a time, which is how a mutation finds the call that it belongs to.
    const writing = new Map<string, { readonly exists: boolean; readonly versions: Array<number> }>()

    const hostFor = (life: number): HostCalls => ({
      find: (key) => Effect.as(Effect.provideContext(latency(40), context), recorder.find(key)),
      update: (key) =>
        Effect.gen(function* () {
          const write = writing.get(key)
          if (write === undefined) return yield* Effect.interrupt
          yield* latency(10)
          const version = recorder.revise(key, write.exists, name)
          write.versions.push(version)
          return yield* Effect.as(latency(10), version)
        }).pipe(Effect.provideContext(context)),
      keys: () => Effect.as(Effect.provideContext(latency(200), context), recorder.keys()),
      report: (lookup) => Effect.sync(() => recorder.lookup(name, life, lookup)),
      log: (line) => Effect.sync(() => recorder.note(`${name} logs ${line.replace(/^.*?message=/, "")}`)),
    })

    const start = Effect.tap(startWorker, (worker) => worker.open(spec, hostFor(heaps.push([]))))
    let worker = yield* start

    const record = (call: Pick<History.Call, "member" | "keys" | "versions">, run: Parameters<Node["call"]>[2]) =>
      Effect.suspend(() => {
        const entry: Types.Mutable<History.Call> = { ...call, node: name, began: recorder.now() }
        recorder.calls.push(entry)
        const end = (outcome: History.Outcome) => void Object.assign(entry, { ended: recorder.now(), outcome })
        return Effect.match(run(worker.call), {
          onSuccess: (answers) => end({ _tag: "Success", answers: answers?.map((answer) => answer ?? "absent") }),
          // A call that a kill cut short has no end. A process that dies by itself is a failure like any other.
          onFailure: (error) => (error.reason === "Gone" && !up.isOpen() ? undefined : end(failureOf(error))),
        })
      })

    const killAndRestart = Effect.gen(function* () {
      yield* Effect.andThen(up.close, worker.kill)
      worker = yield* Effect.provideContext(start, context)
    })

    return {
      name,
      heaps,
      strategies: yield* Effect.orDie(worker.call.strategies()),
      sampleHeap: Effect.gen(function* () {
        const samples = heaps.at(-1)!
        const bytes = yield* worker.call.heap()
        samples.push({ at: recorder.now(), bytes })
      }).pipe(Effect.ignore, up.whenOpen),
      call: (member, keys, run) => up.whenOpen(record({ member, keys }, run)),
      write: (keys, exists) =>
        up.whenOpen(
          Effect.suspend(() => {
            if (keys.some((key) => writing.has(key))) return Effect.void
            const versions: Array<number> = []
            for (const key of keys) writing.set(key, { exists, versions })
            const member = keys.length === 1 ? "write" : "writeMany"
            const run = (calls: Calls) =>
              member === "write" ? Effect.asVoid(calls.write(keys[0]!)) : calls.writeMany(keys)
            return Effect.ensuring(
              record({ member, keys, versions }, run),
              Effect.sync(() => keys.forEach((key) => writing.delete(key))),
            )
          }),
        ),
      set: (key) =>
        up.whenOpen(
          Effect.suspend(() => {
            const version = recorder.revise(key, true, name)
            return record({ member: "set", keys: [key], versions: [version] }, (calls) => calls.set(key, version))
          }),
        ),
      exit: recorder.during(
        { kind: "stop", node: name },
        Effect.suspend(() => worker.exit),
      ),
      killAndRestart: signals.withPermit(
        Effect.andThen(recorder.during({ kind: "crash", node: name }, killAndRestart), Effect.asVoid(up.open)),
      ),
      pauseWhile: (meanwhile) =>
        signals.withPermit(
          recorder.during(
            { kind: "pause", node: name },
            Effect.suspend(() => Effect.andThen(Effect.andThen(worker.pause, meanwhile), worker.resume)),
          ),
        ),
    }
  })
