import { Schema } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { resolve } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { checkOf } from "./checks.ts"

/** The checkout's top folder. */
export const root: string = fileURLToPath(new URL("../../..", import.meta.url))

/** One mistake in the source. With neither of the last two fields, it breaks a law and the simulator must catch it. */
export interface Fault {
  readonly name: string
  /** From the checkout's top folder. */
  readonly file: string
  /** A text that the file has exactly once. */
  readonly find: string
  readonly replace: string
  /** Why it breaks no law. */
  readonly harmless?: string | undefined
  /** What catches it where the simulator does not: a general check, a test file, or `file > part of a title`. */
  readonly test?: string | undefined
}

/** What `--part` chooses between. */
export const PARTS = ["engine", "stores", "sql"] as const

/** The simulator has no Redis and no Postgres, so it runs only the engine's faults. */
export const partOf = ({ file }: Fault): (typeof PARTS)[number] =>
  /packages\/postgres\/.*\/analysis\//.test(file)
    ? "sql"
    : /packages\/(redis|postgres)\//.test(file)
      ? "stores"
      : "engine"

const note = Schema.optional(Schema.NonEmptyString)
const Faults = Schema.NonEmptyArray(
  Schema.Struct({
    name: Schema.NonEmptyString,
    file: Schema.NonEmptyString,
    find: Schema.NonEmptyString,
    replace: Schema.String,
    harmless: note,
    test: note,
  }),
)

/** The faults of one file of `packages`. */
export const inFile = (file: string, faults: ReadonlyArray<Omit<Fault, "file">>): Array<Fault> =>
  faults.map((fault) => ({ ...fault, file: `packages/${file}` }))

/** A fault's name, `find` and `replace`. */
type Row = readonly [name: string, find: string, replace: string]

/** The faults of one file of `packages` that one test catches. */
export const caughtBy = (test: string, file: string, rows: ReadonlyArray<Row>): Array<Fault> =>
  inFile(
    file,
    rows.map(([name, find, replace]) => ({ name, find, replace, test })),
  )

/** Reads a list from a JSON file, or from a module's default export. */
export const readFaults = async (file: string): Promise<ReadonlyArray<Fault>> => {
  const list: unknown = file.endsWith(".json")
    ? JSON.parse(readFileSync(file, "utf8"))
    : ((await import(pathToFileURL(file).href)) as { readonly default: unknown }).default
  return Schema.decodeUnknownSync(Faults)(list)
}

/** A source file as it is with a fault in it. */
export interface Mutant {
  readonly path: string
  readonly source: string
}

/** Throws unless the fault fits today's source. */
export const plant = ({ name, file, find, replace }: Fault): Mutant => {
  const path = resolve(root, file)
  if (!existsSync(path)) throw new Error(`"${name}": there is no file ${file}`)
  const pieces = readFileSync(path, "utf8").split(find)
  if (pieces.length !== 2)
    throw new Error(`"${name}": ${file} has its text ${pieces.length - 1} times, and not once: ${find}`)
  if (find === replace) throw new Error(`"${name}" changes nothing`)
  return { path, source: pieces.join(replace) }
}

/** What is wrong with a list, in sentences. */
export const problemsOf = (faults: ReadonlyArray<Fault>): Array<string> =>
  faults.flatMap((fault, index) => {
    try {
      plant(fault)
    } catch (error) {
      return [(error as Error).message]
    }
    if (faults.findIndex(({ name }) => name === fault.name) < index) return [`Two faults are named "${fault.name}"`]
    const { name, test, harmless } = fault
    if (test === undefined)
      return partOf(fault) === "engine" || harmless ? [] : [`"${name}" cannot be simulated, so it must name a test`]
    return existsSync(resolve(root, checkOf(test).file)) ? [] : [`"${name}": there is no test ${test}`]
  })
