import fc from "fast-check"
import type { CacheName, Scenario, Step } from "../../Scenario.ts"
import { evidenceOf } from "../laws/evidence.ts"
import { type Aimed, aimed, aimedAtStamps } from "./moves/aimed.ts"
import { among, between, rarely, record, weighted } from "./moves/arbitraries.ts"
import { behindAnother, type Layout, layOut, onInnerKeys, onTags } from "./moves/layouts.ts"
import { small } from "./moves/limits.ts"
import { hotKey, stampede } from "./moves/loads.ts"
import { scramble } from "./moves/messages.ts"
import { flag, KEYS, type Move, NODES, sweep } from "./moves/parts.ts"
import { change, fault, read } from "./moves/single.ts"
import { simulate } from "./simulate.ts"
import type { Prepared } from "./subject.ts"

const chance = weighted([30, read], [20, change], [10, stampede], [15, fault], [2, scramble], [1, hotKey])

const offset = weighted([3, between(0, 100)], [2, between(0, 600)], [2, between(0, 5_000)])
type Others = ReadonlyArray<{ readonly move: Move; readonly at: number; readonly second?: true | undefined }>

const several = (maxLength: number): fc.Arbitrary<Others> =>
  fc.array(record({ move: chance, at: offset, second: flag(39) }), { maxLength, size: "max" })

/** Moves that begin close enough together to meet: many by chance, or an aimed one that a few others may disturb. */
const burst = (target: fc.Arbitrary<Aimed>) =>
  record({
    // Gaps within the feed's lag, past a lease or a ttl, past the default sentinel and local ttls, and past an hour.
    gapMs: weighted(
      [400, between(0, 4_000)],
      [400, between(4_000, 15_000)],
      [8, between(0, 400_000)],
      [1, fc.constant(3_700_000)],
    ),
    plan: weighted<{ readonly target?: Aimed; readonly others: Others }>(
      [1, record({ others: several(8) })],
      [6, record({ target, others: weighted([2, several(0)], [1, several(2)]) })],
    ),
    /** Turns the nodes round, so that each takes every part in a move. */
    turn: among([3, 0], [1, 1], [1, 2]),
    /** Keeps to the keys themselves, in a scenario whose values have tags or dependencies. */
    direct: flag(7),
  })

const present = <T extends object>(object: T): T =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T

const inSecond = (move: Move): Move =>
  move.map((step) => ("keys" in step || step.do === "edit" ? { ...step, cache: "second" } : step))

/** Each cache is asked once more for the keys that the steps have named in it. */
const lastReads = (steps: Move): Move => {
  const end = Math.max(0, ...steps.map((step) => step.at))
  const readsOf = (cache: CacheName) => {
    const named = steps.flatMap((step) =>
      "keys" in step && ((step.cache ?? "first") === cache || "both" in step) ? step.keys : [],
    )
    const keys = KEYS.filter((key) => named.includes(key))
    return keys.length > 0 ? sweep(end, keys) : []
  }
  return [...inSecond(readsOf("second")), ...readsOf("first")]
}

/** What a run with no steps shows of a cache: its strategies and its ttl. */
const outlineOf = (subject: Prepared) => evidenceOf(simulate(subject, { nodes: ["A"], steps: [] }).histories[0])

interface Plot {
  readonly bursts: ReadonlyArray<ReturnType<typeof burst> extends fc.Arbitrary<infer Burst> ? Burst : never>
  readonly layout?: Layout
  readonly tagsFunction?: true | undefined
  /** Whether its gets come `behindAnother` key. */
  readonly behind?: true | undefined
}

const plots = (subject: Prepared): fc.Arbitrary<Plot> => {
  const outline = outlineOf(subject)
  const atKeys = aimed(outline, subject.sponsored)
  const bursts = (target: fc.Arbitrary<Aimed>, maxLength: number) =>
    fc.array(burst(target), { minLength: 1, maxLength, size: "max" })
  const stamped = (layout: fc.Arbitrary<Layout>, tags: boolean) =>
    record({
      bursts: bursts(weighted([1, atKeys], [2, aimedAtStamps(tags, outline)]), 2),
      layout,
      tagsFunction: flag(tags ? 1 : 7),
      behind: flag(subject.batched ? 2 : 5),
    })
  return weighted<Plot>(
    [7, record({ bursts: weighted([2, bursts(atKeys, 2)], [1, bursts(atKeys, 3)]) })],
    [3, stamped(onTags, true)],
    [4, stamped(onInnerKeys, false)],
  )
}

/** Any scenario for this cache. */
export const scenarios = (subject: Prepared): fc.Arbitrary<Scenario> =>
  record({
    plot: plots(subject),
    count: among([12, 2], [4, 3], [1, 4]),
    latencyMs: weighted([1, fc.constant(0)], [4, between(1, 5)], [2, between(5, 40)], [2, between(40, 120)]),
    feedMs: weighted([3, between(0, 10)], [2, between(10, 300)], [1, between(300, 2_500)]),
    scanMs: weighted([3, between(0, 50)], [2, between(50, 500)], [3, between(500, 2_000)], [1, between(2_000, 9_000)]),
    skewMs: weighted([3, fc.constant(0)], [1, between(-3_000, 3_000)]),
    upgraded: among<ReadonlyArray<string> | undefined>([6, undefined], [1, ["B"]], [1, ["A", "C"]]),
    loadTimeoutMs: among([2, undefined], [1, 2_500]),
    ttlIsDeadline: flag(5),
    bare: flag(5),
    resolver: flag(5),
    apart: flag(5),
    limits: rarely(4, small),
    seed: fc.noShrink(fc.nat()),
  }).map(({ plot: { bursts, layout, tagsFunction, behind }, ...drawn }) => {
    for (const { plan } of bursts) Object.assign(drawn, plan.target?.wants)
    const { count, ...settings } = drawn
    const steps: Array<Step> = []
    let start = 0
    for (const [index, { gapMs, plan, turn, direct }] of bursts.entries()) {
      if (index > 0) start += gapMs
      const moves: Others = plan.target ? [{ move: plan.target.move, at: 0 }, ...plan.others] : plan.others
      for (const { at, move, second } of moves) {
        const laidOut = second ? inSecond(move) : layout && !direct ? layOut(layout, move) : move
        for (const step of behind || (layout && settings.resolver) ? behindAnother(laidOut) : laidOut) {
          const placed = "node" in step ? { ...step, node: NODES[(NODES.indexOf(step.node) + turn) % count]! } : step
          steps.push(present({ ...placed, at: start + at + step.at }))
        }
      }
    }
    steps.push(...lastReads(steps))
    return {
      // Building a node is much of what a run costs, so one that nothing calls or strikes is left out.
      nodes: NODES.filter((node) => steps.some((step) => "node" in step && step.node === node)),
      ...present({ recipes: layout?.recipes, ...settings, tagsFunction }),
      steps: steps.sort((a, b) => a.at - b.at),
    }
  })
