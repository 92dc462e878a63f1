/** Tests that a fault is run against: those of a file, or only those whose names match the pattern `title`. */
export interface Check {
  readonly file: string
  readonly title?: string | undefined
  /** What a failure must say to be a catch. */
  readonly finding?: RegExp
}

const chaos = (title: string): Check => ({ file: "tools/mutate/test/chaos.ts", title, finding: /BROKEN: .*/ })

/** The checks that are aimed at no one fault. */
export const GENERAL: ReadonlyMap<string, Check> = new Map(
  Object.entries({
    "Lua differential": {
      file: "packages/redis/test/differential.sweep.test.ts",
      title: "at the same points|give the same replies",
      finding: /AssertionError: .*/,
    },
    contract: {
      file: "packages/redis/test/contract.test.ts",
      title: "on '?one Redis",
      finding: /ContractViolation: .*/,
    },
    "chaos, snapshots": chaos("snapshot"),
    "chaos, late sets": chaos("late"),
    "feed run": {
      file: "packages/postgres/test/seeded.test.ts",
      title: "lose no change",
      finding: /missed \d+ committed rows/,
    },
    "Layer run": {
      file: "packages/postgres/test/layer/faults.long.test.ts",
      finding: /missed its own write of a \w+|and in the database/,
    },
    "SQL differential": {
      file: "packages/postgres/test/tracking/differential.sweep.test.ts",
      finding: /a stale result after \d+ changed ones/,
    },
  }),
)

/** The check that a fault's `test` names: a general one, a file, or `file > title`. */
export const checkOf = (test: string): Check => {
  const [file, ...title] = test.split(" > ")
  return GENERAL.get(test) ?? { file: file!, title: title.join(" ").replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") }
}

/** Failures that any broken program would cause, and so show nothing of a check. */
const ACCIDENT = /timed out|waited \d+ ms|did not start|died as it started|SyntaxError|ReferenceError|user_script/i

/** What a failed test has found, if its failure is a catch. */
export const findingOf = ({ finding }: Check, title: string, failure: string): string | undefined => {
  if (finding !== undefined) return /user_script/.test(failure) ? undefined : finding.exec(failure)?.[0]
  return ACCIDENT.test(failure) ? undefined : title
}
