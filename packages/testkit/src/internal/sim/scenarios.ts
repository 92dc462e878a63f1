import fc from "fast-check"
import type { Scenario, Step } from "../../Scenario.ts"
import { among, between, record, weighted } from "./moves/arbitraries.ts"
import { ageing, outOfTouch, thawed } from "./moves/copies.ts"
import { hotKey, hung, nested, sharedLoad, stampede, struckHolder } from "./moves/loads.ts"
import { lateJoiner, scramble, straggler } from "./moves/messages.ts"
import { flag, KEYS, type Move, NODES, sweep } from "./moves/parts.ts"
import { change, fault, read } from "./moves/single.ts"
import { owedChange, refill, struckWrite, undoneChange } from "./moves/writes.ts"

const chance = weighted([30, read], [20, change], [10, stampede], [15, fault], [2, scramble], [1, hotKey])

const aimed = (ttlMs: number) =>
  weighted(
    [3, scramble],
    [8, lateJoiner],
    [5, sharedLoad],
    [8, struckWrite],
    [5, owedChange],
    [5, outOfTouch],
    [3, ageing(ttlMs)],
    [6, refill],
    [2, undoneChange],
    [3, nested],
    [2, straggler],
    [1, hung],
    [4, struckHolder],
    [3, stampede],
    [2, thawed],
    [2, hotKey],
  )

const offset = weighted([3, between(0, 100)], [2, between(0, 600)], [2, between(0, 5_000)])
const several = (maxLength: number) =>
  fc.array(record({ move: chance, at: offset, second: flag(39) }), { maxLength, size: "max" })

/** Moves that begin close enough together to meet: many by chance, or an aimed one that a few others may disturb. */
const burst = (ttlMs: number) =>
  record({
    // Gaps within the feed's lag, past a lease or a ttl, past the default sentinel and local ttls, and past an hour.
    gapMs: weighted(
      [200, between(0, 4_000)],
      [200, between(4_000, 15_000)],
      [6, between(0, 400_000)],
      [1, fc.constant(3_700_000)],
    ),
    moves: weighted(
      [1, several(10)],
      [
        3,
        fc
          .tuple(aimed(ttlMs), weighted([1, several(0)], [1, several(2)]))
          .map(([move, others]) => [{ move, at: 0, second: undefined }, ...others]),
      ],
    ),
    /** Turns the nodes round, so that each takes every part in a move. */
    turn: among([3, 0], [1, 1], [1, 2]),
  })

const present = <T extends object>(object: T): T =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T

const inSecond = (move: Move): Move =>
  move.map((step) => ("keys" in step || step.do === "edit" ? { ...step, cache: "second" } : step))

/** Any scenario for a cache with this ttl. */
export const scenarios = (ttlMs: number): fc.Arbitrary<Scenario> =>
  record({
    bursts: fc.array(burst(ttlMs), { minLength: 1, maxLength: 3, size: "max" }),
    count: among([3, 2], [2, 3], [1, 4]),
    latencyMs: weighted([1, fc.constant(0)], [4, between(1, 5)], [2, between(5, 40)], [2, between(40, 120)]),
    feedMs: weighted([3, between(0, 10)], [2, between(10, 300)], [1, between(300, 2_500)]),
    scanMs: weighted([3, between(0, 50)], [2, between(50, 500)], [3, between(500, 2_000)], [1, between(2_000, 9_000)]),
    skewMs: weighted([3, fc.constant(0)], [1, between(-3_000, 3_000)]),
    upgraded: among<ReadonlyArray<string> | undefined>([6, undefined], [1, ["B"]], [1, ["A", "C"]]),
    loadTimeoutMs: among([3, undefined], [1, 2_500]),
    ttlIsDeadline: flag(5),
    seed: fc.noShrink(fc.nat()),
  }).map(({ bursts, count, ...settings }) => {
    const steps: Array<Step> = []
    let start = 0
    for (const [index, { gapMs, moves, turn }] of bursts.entries()) {
      if (index > 0) start += gapMs
      for (const { at, move, second } of moves) {
        for (const step of second ? inSecond(move) : move) {
          const placed = "node" in step ? { ...step, node: NODES[(NODES.indexOf(step.node) + turn) % count]! } : step
          steps.push(present({ ...placed, at: start + at + step.at }))
        }
      }
    }
    const last = sweep(Math.max(0, ...steps.map((step) => step.at)), KEYS)
    steps.push(...last, ...(steps.some((step) => "cache" in step || "both" in step) ? inSecond(last) : []))
    return { nodes: NODES.slice(0, count), ...present(settings), steps: steps.sort((a, b) => a.at - b.at) }
  })
