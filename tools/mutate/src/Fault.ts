import { Schema } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { resolve } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"

/** The checkout's top folder. */
export const root: string = fileURLToPath(new URL("../../..", import.meta.url))

/** One mistake in the source. With none of the last three fields, it breaks a law and the simulator must catch it. */
export interface Fault {
  readonly name: string
  /** From the checkout's top folder. */
  readonly file: string
  /** A text that the file has exactly once. */
  readonly find: string
  readonly replace: string
  /** Why it breaks no law. */
  readonly harmless?: string | undefined
  /** The test file that catches it where the simulator does not. */
  readonly test?: string | undefined
  /** For a fault in the Redis store, which is not simulated: the arguments of the chaos run that catches it. */
  readonly chaos?: string | undefined
}

const note = Schema.optional(Schema.NonEmptyString)
const Faults = Schema.NonEmptyArray(
  Schema.Struct({
    name: Schema.NonEmptyString,
    file: Schema.NonEmptyString,
    find: Schema.NonEmptyString,
    replace: Schema.String,
    harmless: note,
    test: note,
    chaos: note,
  }),
)

/** The faults of one file of `packages`. */
export const inFile = (file: string, faults: ReadonlyArray<Omit<Fault, "file">>): Array<Fault> =>
  faults.map((fault) => ({ ...fault, file: `packages/${file}` }))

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
    return fault.test === undefined || existsSync(resolve(root, fault.test))
      ? []
      : [`"${fault.name}": there is no test ${fault.test}`]
  })
