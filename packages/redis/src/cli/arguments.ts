import { parseArgs } from "node:util"
import { Options } from "@seawall/core"
import { misuse } from "./Problem.ts"

const text = { type: "string" } as const
const texts = { type: "string", multiple: true } as const
const toggle = { type: "boolean" } as const

const options = {
  help: { type: "boolean", short: "h" },
  json: toggle,
  full: toggle,
  exact: toggle,
  all: toggle,
  limit: text,
  tag: texts,
  "hold-for": text,
  url: text,
  cluster: texts,
  sentinel: texts,
  "sentinel-name": text,
  "sentinel-username": text,
  "sentinel-password": text,
  "sentinel-tls": toggle,
  prefix: text,
  db: text,
  timeout: text,
  username: text,
  password: text,
  tls: toggle,
  "tls-ca": text,
  "tls-cert": text,
  "tls-key": text,
  "tls-servername": text,
} as const

/** The flags that were given. */
export type Flags = ReturnType<typeof parseArgs<{ options: typeof options }>>["values"]

/** What is to be invalidated. */
export type Subject =
  | { readonly kind: "key"; readonly cache: string; readonly key: string }
  | { readonly kind: "cache"; readonly cache: string }
  | { readonly kind: "tags"; readonly tags: ReadonlyArray<string> }

/** Each command, with what it was given. */
export interface Commands {
  readonly help: object
  readonly list: object
  readonly keys: { readonly cache: string; readonly limit: number }
  readonly show: { readonly cache: string; readonly key: string; readonly exact: boolean; readonly full: boolean }
  readonly invalidate: { readonly subject: Subject; readonly exact: boolean; readonly holdMs: number }
  readonly follow: { readonly cache: string | undefined }
}

type Command = { [Name in keyof Commands]: { readonly name: Name } & Commands[Name] }[keyof Commands]

const takenBy: Partial<Record<keyof Flags, ReadonlyArray<string>>> = {
  limit: ["keys"],
  full: ["show"],
  exact: ["show", "invalidate"],
  all: ["invalidate"],
  tag: ["invalidate"],
  "hold-for": ["invalidate"],
}

// No argument is quoted in a message: one that is out of place may be a password, or a URL that holds one.
const refuse = (why: string): never => {
  throw misuse(`${why} See seawall --help.`)
}

/** A duration such as `5s` or `5 seconds` in milliseconds, or `NaN`. A number needs its unit. */
export const millisOf = (typed: string): number =>
  /^\s*[\d.]/.test(typed) ? Options.toMillis(typed as Options.DurationInput) : NaN

/** Goes before a negative number, which would pass for a flag. No real argument can hold it. */
const NO_FLAG = "\0"

const NEGATIVE = /^-(\.?\d|Infinity$)/

/** Whether an argument would be taken for a flag, unless it came after `--`. */
export const looksLikeFlag = (arg: string): boolean => arg.startsWith("-") && !NEGATIVE.test(arg)

const split = (argv: ReadonlyArray<string>) => {
  const args = argv.map((arg) => (NEGATIVE.test(arg) ? NO_FLAG + arg : arg))
  const restore = (_: string, value: unknown) => (typeof value === "string" ? value.replace(NO_FLAG, "") : value)
  try {
    const parsed = parseArgs({ args, options, allowPositionals: true })
    return JSON.parse(JSON.stringify(parsed, restore)) as { values: Flags; positionals: Array<string> }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    const flag = /--?[a-zA-Z][a-zA-Z-]*/.exec(message)?.[0]
    if (code !== "ERR_PARSE_ARGS_UNKNOWN_OPTION") {
      const takesNone = message.includes("does not take")
      return refuse(
        takesNone
          ? `${flag} takes no value.`
          : `${flag} needs a value. Write one that starts with a dash as ${flag}=<value>.`,
      )
    }
    // A known flag with more after it may be `--password` without the space.
    const known = Object.keys(options).find((name) => name.endsWith("password") && flag?.startsWith(`--${name}`))
    return refuse(
      `there is no flag ${known ? `--${known}…` : (flag ?? "of that name")}. Put -- before a key that starts with a dash.`,
    )
  }
}

const DEFAULT_LIMIT = "100"

const ONE_KEY = "Put a key that has spaces, commas or braces in single quotes."

const cacheOf = (name: string): string =>
  name.length > 0 && name.length <= 256 ? name : refuse("a cache's name has 1 to 256 characters.")

const subjectOf = ({ all, tag }: Flags, [cache, key, ...more]: ReadonlyArray<string>): Subject => {
  if (tag !== undefined) {
    if (cache === undefined && !all) return { kind: "tags", tags: tag }
    return refuse("--tag concerns every cache, so it takes no cache, key or --all. Repeat it for several tags.")
  }
  if (cache === undefined || (key === undefined) !== (all === true)) {
    return refuse("invalidate takes a cache and a key, a cache and --all, or --tag.")
  }
  if (more.length > 0) return refuse(`invalidate takes one key. ${ONE_KEY}`)
  return key === undefined ? { kind: "cache", cache: cacheOf(cache) } : { kind: "key", cache: cacheOf(cache), key }
}

const commandOf = (flags: Flags, [name, ...rest]: ReadonlyArray<string>): Command => {
  if (flags.help || name === "help") return { name: "help" }
  if (name !== "list" && name !== "keys" && name !== "show" && name !== "invalidate" && name !== "follow") {
    return refuse("the first word must be list, keys, show, invalidate or follow.")
  }
  for (const [flag, commands] of Object.entries(takenBy)) {
    if (flag in flags && !commands.includes(name)) refuse(`${name} does not take --${flag}.`)
  }
  const { exact = false, full = false } = flags
  const [cache, key] = rest
  switch (name) {
    case "list":
      return rest.length === 0 ? { name } : refuse("list takes only flags. For one cache's keys, use keys.")
    case "keys": {
      const { limit = DEFAULT_LIMIT } = flags
      if (rest.length !== 1) return refuse("keys takes one cache, and no pattern.")
      if (!/^[1-9]\d*$/.test(limit)) return refuse("--limit takes a whole number above zero, such as 1000.")
      return { name, cache: cacheOf(cache!), limit: Number(limit) }
    }
    case "show":
      if (rest.length !== 2) return refuse(`show takes a cache and one key. ${ONE_KEY}`)
      return { name, cache: cacheOf(cache!), key: key!, exact, full }
    case "follow":
      if (rest.length > 1) return refuse("follow takes at most one cache.")
      return { name, cache: cache === undefined ? undefined : cacheOf(cache) }
    case "invalidate": {
      const holdMs = millisOf(flags["hold-for"] ?? "0")
      if (!Number.isFinite(holdMs)) return refuse("--hold-for takes a duration with its unit, such as 5s or 500ms.")
      return { name, subject: subjectOf(flags, rest), exact, holdMs }
    }
  }
}

/** Reads the arguments after the command's own name, or throws a `Problem`. */
export const parseCommand = (argv: ReadonlyArray<string>): { readonly command: Command; readonly flags: Flags } => {
  const { values: flags, positionals } = split(argv)
  return { command: commandOf(flags, positionals), flags }
}
