import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Random from "effect/Random"
import * as Scheduler from "effect/Scheduler"
import { trackFibers } from "../unstable.ts"

/** The wall clock at the start of every run: 2030-01-01. */
export const EPOCH_MS = 1_893_456_000_000

const NOTICED_FREEZE_MS = 1_250

interface Event {
  readonly time: number
  readonly order: number
  readonly origin: number
  readonly process: Process
  /** `undefined` once it is cancelled. */
  task: (() => void) | undefined
}

const precedes = (a: Event, b: Event) => a.time < b.time || (a.time === b.time && a.order < b.order)

/** Virtual time: a heap of events, run in order with no waiting between them. */
export class Loop {
  now = 0
  /** Tells apart what merely falls in one millisecond: an event has the origin of one that set it off with no delay. */
  origin = 0
  private readonly heap: Array<Event> = []
  private scheduled = 0
  private lastStamp = -1

  /** The time, raised by a hair where needed, so that stamps tell the order of events within one millisecond. */
  stamp(): number {
    return (this.lastStamp = Math.max(this.now, this.lastStamp + 2 ** -20))
  }

  schedule(process: Process, delay: number, task: () => void): Event {
    const { heap } = this
    const order = this.scheduled++
    const event = { time: this.now + delay, order, origin: delay === 0 ? this.origin : order, process, task }
    let index = heap.length
    for (let parent; index > 0 && precedes(event, heap[(parent = (index - 1) >>> 1)]!); index = parent) {
      heap[index] = heap[parent]!
    }
    heap[index] = event
    return event
  }

  private pop(): Event {
    const { heap } = this
    const first = heap[0]!
    const last = heap.pop()!
    if (heap.length === 0) return first
    let index = 0
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++
      if (!precedes(heap[child]!, last)) break
      heap[index] = heap[child]!
      index = child
    }
    heap[index] = last
    return first
  }

  /** Runs until `done` holds at the end of a millisecond, or else up to `deadline`. */
  run(deadline: number, done: () => boolean): void {
    for (let eventsNow = 0; ; eventsNow++) {
      const next = this.heap[0]?.time ?? Infinity
      if (next > this.now) {
        if (done()) return
        this.now = Math.max(this.now, Math.min(next, deadline))
        if (next > deadline) return
        eventsNow = 0
      }
      if (eventsNow > 200_000) throw new Error("The simulation is stuck: a fiber keeps yielding and never sleeps.")
      const event = this.pop()
      event.process.deliver(event)
    }
  }
}

/** A small seeded generator (a Weyl sequence through a 32-bit mixer). Effect's own costs more to seed than a run takes. */
export const seededRandom = (seed: number): Random.Random => {
  let state = seed | 0
  const nextIntUnsafe = () => {
    state = (state + 0x9e3779b9) | 0
    const a = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
    const b = Math.imul(a ^ (a >>> 15), 0x735a2d97)
    return b ^ (b >>> 15)
  }
  return { nextIntUnsafe, nextDoubleUnsafe: () => (nextIntUnsafe() >>> 0) / 2 ** 32 }
}

/** Something that runs code, and can be frozen or killed. Its fibers take all time and all scheduling from the loop. */
export class Process {
  readonly fibers: Set<Fiber.Fiber<unknown, unknown>> = new Set()
  readonly context: Context.Context<never>
  /** The sleeps that are pending. */
  timers = 0
  dead = false
  /** When it last woke from a freeze that was long enough for it to notice. */
  wokeAt: number = -Infinity
  private frozenAt = 0
  private readonly loop: Loop
  /** What has fallen due during a freeze. */
  private held: Array<Event> | undefined

  constructor(loop: Loop, services: Context.Context<never>, seed: number, skewMs = 0) {
    this.loop = loop
    const dispatcher: Scheduler.SchedulerDispatcher = { scheduleTask: (task) => this.after(0, task), flush: () => {} }
    this.context = services.pipe(
      Context.add(Clock.Clock, this.makeClock(skewMs)),
      Context.add(Random.Random, seededRandom(seed)),
      Context.add(Scheduler.Scheduler, {
        executionMode: "async",
        shouldYield: (fiber) => fiber.currentOpCount >= fiber.cache.maxOpsBeforeYield,
        makeDispatcher: () => dispatcher,
      }),
      trackFibers(this.fibers),
    )
  }

  get frozen(): boolean {
    return this.held !== undefined
  }

  after(delay: number, task: () => void): void {
    this.loop.schedule(this, delay, task)
  }

  deliver(event: Event): void {
    if (this.dead) return
    this.loop.origin = event.origin
    if (this.held === undefined) event.task?.()
    else this.held.push(event)
  }

  freeze(): void {
    if (this.held === undefined) this.frozenAt = this.loop.now
    this.held ??= []
  }

  thaw(): void {
    const { held, loop } = this
    if (held === undefined) return
    if (loop.now - this.frozenAt > NOTICED_FREEZE_MS) this.wokeAt = loop.now
    this.held = undefined
    for (const event of held) this.deliver(event)
  }

  private makeClock(skewMs: number): Clock.Clock {
    const millis = () => EPOCH_MS + skewMs + this.loop.now
    const nanos = () => BigInt(millis()) * 1_000_000n
    const monotonic = () => BigInt(this.loop.now) * 1_000_000n
    const sleep = (delay: number) =>
      Effect.callback<void>((resume) => {
        this.timers++
        const event = this.loop.schedule(this, Math.ceil(delay), () => {
          this.timers--
          event.task = undefined
          resume(Effect.void)
        })
        return Effect.sync(() => {
          if (event.task !== undefined) this.timers--
          event.task = undefined
        })
      })
    return {
      currentTimeMillisUnsafe: millis,
      currentTimeMillis: Effect.sync(millis),
      currentTimeNanosUnsafe: nanos,
      currentTimeNanos: Effect.sync(nanos),
      monotonicTimeNanosUnsafe: monotonic,
      monotonicTimeNanos: Effect.sync(monotonic),
      sleep: (duration) => {
        const delay = Duration.toMillis(duration)
        return delay <= 0 ? Effect.yieldNow : delay === Infinity ? Effect.never : sleep(delay)
      },
    }
  }
}
