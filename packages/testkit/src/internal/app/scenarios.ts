import fc from "fast-check"
import type { CallStep, FaultName, FaultStep, Scenario, Step } from "../../App.ts"
import { FEED_LAG_MS } from "../laws/bounds.ts"
import { among, between, rarely, record, weighted } from "../sim/moves/arbitraries.ts"
import { type AnyApp, isArbitrary } from "./subject.ts"

const NODES = ["A", "B", "C"]
/** How many queries and commands a run keeps coming back to. Few, so that they meet on the same keys. */
const QUERIES = 4
const COMMANDS = 4

type Choice = Pick<CallStep, "name" | "input">

const choices = (operations: AnyApp["commands"], count: number): fc.Arbitrary<Array<Choice>> => {
  const each = Object.entries(operations).map(([name, { input }]): fc.Arbitrary<Choice> => {
    if (input === undefined) return fc.constant({ name })
    const inputs = isArbitrary(input) ? input : fc.noShrink(fc.noBias(fc.constantFrom(...input)))
    return inputs.map((input) => ({ name, input }))
  })
  return fc.array(fc.oneof(...each), { minLength: count, maxLength: count })
}

const node = fc.constantFrom(...NODES)
const ms = weighted([2, between(1, 400)], [2, between(400, 3_000)], [1, between(3_000, 9_000)])
const skip = between(0, 4)
const onNode = <const Kind extends string>(kind: Kind) => record({ do: fc.constant(kind), node, ms })

const faultsByName: Record<FaultName, ReadonlyArray<fc.Arbitrary<FaultStep>>> = {
  crash: [onNode("crash")],
  stop: [onNode("stop")],
  cancel: [],
  pause: [onNode("pause")],
  network: [
    fc.oneof(onNode("partition"), onNode("feedLoss"), record({ do: fc.constant("outage" as const), ms })),
    fc.oneof(
      record({ do: fc.constantFrom("loseRequest" as const, "loseReply" as const), node, skip }),
      record({ do: fc.constant("delayRequest" as const), node, skip, ms }),
    ),
  ],
  store: [
    fc.oneof(
      record({ do: fc.constantFrom("failover" as const, "restart" as const), ms }),
      record({ do: fc.constantFrom("flush" as const, "evictFilter" as const) }),
    ),
  ],
}

export const FAULT_NAMES = Object.keys(faultsByName) as ReadonlyArray<FaultName>

const AT_COMMIT = [
  ["crash", "crash"],
  ["crash", "crash"],
  ["pause", "pause"],
  ["network", "partition"],
] as const

const several = <T>(arbitrary: fc.Arbitrary<T>, minLength: number, maxLength: number) =>
  fc.array(arbitrary, { minLength, maxLength })

/** One of these now and then, or never if there are none. */
const sometimes = <T>(odds: number, options: ReadonlyArray<fc.Arbitrary<T>>) =>
  options.length === 0 ? fc.constant(undefined) : rarely(odds, fc.oneof(...options))

/** A run without its inputs: rounds of commands with queries among them, each followed by all the queries. */
const plans = (faults: ReadonlyArray<FaultName>) => {
  const call = {
    node,
    dbMs: weighted([3, between(1, 10)], [3, between(10, 100)], [1, between(100, 1_500)]),
    cancelAfter: sometimes(11, faults.includes("cancel") ? [between(0, 200)] : []),
  }
  const aimed = AT_COMMIT.flatMap(([name, kind]) =>
    faults.includes(name) ? [record({ do: fc.constant(kind), ms })] : [],
  )
  const command = record({
    ...call,
    pick: between(0, COMMANDS - 1),
    at: weighted([2, between(0, 50)], [1, between(0, 1_000)]),
    atCommit: sometimes(4, aimed),
    // Each comes after some tenths of the command's `dbMs`, and so falls between its database calls.
    beside: fc.array(record({ ...call, pick: between(0, QUERIES - 1), tenths: between(0, 50), quick: fc.boolean() }), {
      maxLength: 4,
      size: "max",
    }),
    fault: sometimes(
      2,
      faults.flatMap((name) => faultsByName[name]),
    ),
    faultTenths: weighted([3, between(-10, 60)], [1, between(60, 600)]),
  })
  const readers = fc.array(node, { minLength: QUERIES, maxLength: QUERIES })
  const round = record({
    commands: weighted([2, several(command, 1, 1)], [1, several(command, 2, 3)]),
    // Straight after the commands, or once a local tier may no longer lag.
    restMs: weighted([1, between(0, 300)], [2, between(FEED_LAG_MS, 2 * FEED_LAG_MS)], [1, between(5_000, 12_000)]),
    readers: rarely(1, readers),
  })
  return record({
    warm: among([2, true], [1, false]),
    readers,
    rounds: weighted([4, several(round, 1, 1)], [2, several(round, 2, 3)]),
    count: among([5, 2], [1, 3]),
    latencyMs: weighted([2, fc.constant(0)], [3, between(1, 5)], [2, between(5, 120)]),
    feedMs: weighted([3, between(0, 10)], [2, between(10, 300)], [1, between(300, 2_500)]),
    skewMs: weighted([2, fc.constant(0)], [1, between(-3_000, 3_000)]),
    seed: fc.nat(),
  })
}

/** Any scenario of an application. Only the inputs shrink here. */
export const scenarios = (app: AnyApp, faults: ReadonlyArray<FaultName>): fc.Arbitrary<Scenario> =>
  fc
    .tuple(choices(app.commands, COMMANDS), choices(app.queries, QUERIES), fc.noShrink(fc.noBias(plans(faults))))
    .map(([commands, queries, { warm, readers, rounds, count, ...settings }]) => {
      const steps: Array<Step> = []
      const add = (at: number, step: CallStep | FaultStep) => {
        const fields = Object.entries({ at: Math.max(0, Math.round(at)), ...step }).filter(
          ([, value]) => value !== undefined,
        )
        const placed = "node" in step ? { node: NODES[NODES.indexOf(step.node) % count]! } : {}
        steps.push({ ...(Object.fromEntries(fields) as unknown as Step), ...placed })
      }
      const distinct = Array.from(new Map(queries.map((query) => [fc.stringify(query), query])).values())
      const tripMs = 4 * settings.latencyMs + 20
      const askAll = (at: number, nodes: ReadonlyArray<string>) => {
        distinct.forEach((query, index) => add(at + index * 5, { do: "query", node: nodes[index]!, ...query }))
        return at + 2 * tripMs
      }

      let start = warm ? askAll(0, readers) : 0
      for (const round of rounds) {
        let end = start
        for (const { pick, at: offset, atCommit, beside, fault, faultTenths, ...command } of round.commands) {
          const at = start + offset
          const after = (tenths: number) => at + (tenths * (command.dbMs + settings.latencyMs / 4)) / 10
          if (atCommit !== undefined) add(at, { ...atCommit, node: command.node, atCommit: true })
          if (fault !== undefined) add(after(faultTenths), fault)
          add(at, { do: "command", ...command, ...commands[pick]! })
          for (const { pick, tenths, quick, ...query } of beside) {
            add(after(tenths), { do: "query", ...query, ...(quick && { dbMs: 1 }), ...queries[pick]! })
          }
          end = Math.max(end, after(50) + tripMs)
        }
        start = askAll(end + round.restMs, round.readers ?? readers)
      }
      return { nodes: NODES.slice(0, count), ...settings, steps: steps.sort((a, b) => a.at - b.at) }
    })
