/**
 * The command line.
 *
 * @module
 */
import { basename, resolve } from "node:path"
import { parseArgs } from "node:util"
import { type Contestant, contestants } from "./contestants/index.ts"
import { type Workload, workloads } from "./workloads.ts"
import { FULL_SIZE, type Size } from "./yardstick.ts"

/** The sections, in the order in which they run. */
export const SECTIONS = [
  "throughput",
  "behaviour",
  "stampede",
  "feed",
  "outage",
  "yardstick",
  "commits",
  "triggers",
  "keys",
  "waiters",
  "bloom",
  "scale",
  "testkit",
  "trace",
] as const

/** The name of a section. */
export type SectionName = (typeof SECTIONS)[number]

/** How much work each section does. */
export interface Sizes {
  readonly keys: number
  readonly roundMs: number
  readonly warmUpMs: number
  /** Whether a contestant keeps one process for all its workloads. That starts sooner, and spoils the figures. */
  readonly keepsProcesses: boolean
  /** The item counts that cost is compared over. */
  readonly scale: ReadonlyArray<number>
  /** The share of its size at which each job of the section `scale` runs, and how many times. */
  readonly shapes: { readonly share: number; readonly repeats: number }
  /** How many times a delay is measured. */
  readonly samples: number
  /** How long a get may take on a frozen Redis before it counts as hung. */
  readonly hungMs: number
  /** How long the query of a stampede takes. */
  readonly queryMs: number
  readonly lawRuns: number
  /** How long each round of writes to Postgres lasts. */
  readonly writeSeconds: number
  readonly yardstick: { readonly size: Size; readonly calls: number }
}

const FULL: Sizes = {
  keys: 10_000,
  roundMs: 600,
  warmUpMs: 800,
  keepsProcesses: false,
  scale: [10_000, 100_000, 1_000_000],
  shapes: { share: 1, repeats: 3 },
  samples: 200,
  hungMs: 2_000,
  queryMs: 1_000,
  lawRuns: 500,
  writeSeconds: 3,
  yardstick: { size: FULL_SIZE, calls: 50_000 },
}
const TINY: Sizes = {
  keys: 400,
  roundMs: 1,
  warmUpMs: 1,
  keepsProcesses: true,
  scale: [200, 400],
  shapes: { share: 0.01, repeats: 1 },
  samples: 3,
  hungMs: 600,
  queryMs: 50,
  lawRuns: 3,
  writeSeconds: 0.05,
  yardstick: { size: { tenants: 5, products: 10, brands: 2 }, calls: 200 },
}

/** What was asked for. */
export interface Options {
  readonly sections: ReadonlyArray<SectionName>
  readonly workloads: ReadonlyArray<Workload>
  readonly contestants: ReadonlyArray<Contestant>
  readonly rounds: number
  readonly sizes: Sizes
  readonly trace: string | undefined
  readonly profile: string | undefined
  readonly write: boolean
  /** The command, as the docs should give it. */
  readonly command: string
}

const ids = (list: ReadonlyArray<{ readonly id: string }>) => list.map(({ id }) => id)

/** What `--help` prints. */
export const USAGE = `Usage: pnpm bench [options]

  --only LIST         sections: ${SECTIONS.join(", ")}
                      or workloads of throughput: ${ids(workloads).join(", ")}
  --contestants LIST  ${ids(contestants).join(", ")}
  --rounds N          processes for each contestant, or rounds of another section (5)
  --trace FILE        also replay a file of keys, one a line
  --profile DIR       save and summarise a CPU profile of Seawall under each workload
  --tiny              check that everything runs, at a size whose figures mean nothing
  --write             rewrite the figures and the chart of docs/performance.md`

const pick = (flag: string, given: Array<string> | undefined, known: ReadonlyArray<string>) =>
  given
    ?.flatMap((list) =>
      list
        .trim()
        .toLowerCase()
        .split(/\s*,\s*/),
    )
    .map((name) => {
      if (!known.includes(name)) throw new Error(`--${flag} has no "${name}". Choose from: ${known.join(", ")}.`)
      return name
    })

/** Reads the arguments, or throws an error that names the wrong one. `undefined` asks for the usage. */
export const parseOptions = (argv: ReadonlyArray<string>): Options | undefined => {
  const args = argv.filter((arg) => arg !== "--")
  const { values } = parseArgs({
    args,
    options: {
      only: { type: "string", multiple: true },
      contestants: { type: "string", multiple: true },
      rounds: { type: "string" },
      trace: { type: "string" },
      profile: { type: "string" },
      tiny: { type: "boolean", default: false },
      write: { type: "boolean", default: false },
      help: { type: "boolean", short: "h" },
    },
  })
  if (values.help) return undefined
  const { trace, tiny, write } = values

  const only = pick("only", values.only, [...SECTIONS, ...ids(workloads)])
  if (only?.includes("trace") && trace === undefined) throw new Error("--only trace needs --trace FILE.")
  const chosenWorkloads = workloads.filter(({ id }) => !only || only.includes("throughput") || only.includes(id))
  const sections = SECTIONS.filter((name) => {
    if (name === "throughput") return chosenWorkloads.length > 0
    return name === "trace" ? trace !== undefined : !only || only.includes(name)
  })

  const chosen = pick("contestants", values.contestants, ids(contestants))
  if (values.profile !== undefined && (chosenWorkloads.length === 0 || chosen?.includes("seawall") === false)) {
    throw new Error("--profile needs a workload of throughput, with seawall among the contestants.")
  }
  const rounds = Number(values.rounds ?? (tiny ? 1 : 5))
  if (!Number.isInteger(rounds) || rounds < 1) {
    throw new Error(`--rounds must be a whole number from 1, not "${values.rounds}".`)
  }
  if (write && (tiny || chosen || chosenWorkloads.length % workloads.length !== 0)) {
    throw new Error("--write takes whole sections at full size: leave out --tiny, --contestants and single workloads.")
  }

  // pnpm runs a script at the workspace's root, wherever the user stands.
  const path = (given: string | undefined) => given && resolve(process.env.INIT_CWD ?? "", given)
  const withoutFolders = (arg: string) => (trace ? arg.replace(trace, basename(trace)) : arg)
  return {
    sections,
    workloads: chosenWorkloads,
    contestants: contestants.filter(({ id }) => !chosen || chosen.includes(id)),
    rounds,
    sizes: tiny ? TINY : FULL,
    trace: path(trace),
    profile: path(values.profile),
    write,
    command: ["pnpm bench", ...args.map(withoutFolders)].join(" "),
  }
}
