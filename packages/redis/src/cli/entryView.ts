import { Slot, Store } from "@seawall/core"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { count, label, moment, size, span } from "./format.ts"
import { type KeyState, type Support, tagOfKey, type Version } from "./keyState.ts"
import { valueText } from "./plainValue.ts"
import { meaningOf, tableLines, trackedBy } from "./tables.ts"

/** A version, with what it rests on. */
export interface Checked extends Version {
  readonly supports: ReadonlyArray<Support>
}

/** A key, with its versions checked. */
export interface Inspection extends KeyState {
  readonly cache: string
  readonly versions: ReadonlyArray<Checked>
}

const MAX_CHARACTERS = 2_000
const MAX_SUPPORTS = 20

const decodeValue = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Unknown))

const STATES = {
  fresh: "fresh",
  stale: "stale: only withLogicalExpiry serves it",
  expired: "expired: it is no longer served",
  invalid: "invalid: something that it rests on has changed, so it is no longer served",
  damaged: "damaged: its value is no JSON, so it is not served",
}

const stateOf = ({ supports, from, json, freshUntil, expiresAt }: Checked, now: number): keyof typeof STATES => {
  if (Option.isNone(decodeValue(json))) return "damaged"
  if (from?.basis.unproven || supports.some(({ holds }) => !holds)) return "invalid"
  return expiresAt <= now ? "expired" : freshUntil <= now ? "stale" : "fresh"
}

const isTag = ({ cache, key }: Support) => cache === Store.TAGS && tagOfKey(key) !== undefined
const orNever = (at: number) => (at >= Slot.NEVER ? null : at)

/** What `--json` gives for a key. */
export const toData = ({ versions, now, ...state }: Inspection): object => ({
  ...state,
  now,
  versions: versions.map((version) => ({
    version: version.version,
    state: stateOf(version, now),
    loadedAt: version.from?.loadedAt ?? null,
    ageMs: version.from === undefined ? null : now - version.from.loadedAt,
    loadMs: version.loadMs,
    freshUntil: orNever(version.freshUntil),
    expiresAt: orNever(version.expiresAt),
    tags: version.supports.filter(isTag).map(({ key, holds }) => ({ tag: tagOfKey(key), holds })),
    dependencies: version.supports.filter((support) => !isTag(support)),
    sql: trackedBy(version.supports),
    value: Option.getOrUndefined(decodeValue(version.json)),
  })),
})

const rows = (name: string, texts: ReadonlyArray<string>): Array<string> =>
  (texts.length > 0 ? texts : ["none"]).map((text, index) => `  ${(index === 0 ? name : "").padEnd(13)}${text}`)

const supportLines = (supports: ReadonlyArray<Support>, full: boolean): Array<string> => {
  const lines = supports
    .toSorted((a, b) => Number(a.holds) - Number(b.holds))
    .map((support) => {
      const { cache, key, holds } = support
      const what =
        cache === Store.TAGS
          ? label(tagOfKey(key) ?? "the tags as a whole")
          : `${label(cache)} ${key === null ? "as a whole" : label(key)}`
      return `${what} (${holds ? "holds" : "no longer holds"})`
    })
  if (full || lines.length <= MAX_SUPPORTS) return lines
  return [...lines.slice(0, MAX_SUPPORTS), `and ${lines.length - MAX_SUPPORTS} more; --full shows all`]
}

const valueLines = (json: string, full: boolean): Array<string> =>
  full || json.length <= MAX_CHARACTERS
    ? [json]
    : [
        `${json.slice(0, MAX_CHARACTERS).replace(/\p{Cs}$/u, "")}…`,
        `cut from ${size(Buffer.byteLength(json))}; --full or --json gives all of it`,
      ]

const versionLines = (version: Checked, now: number, full: boolean): Array<string> => {
  const { from, freshUntil, expiresAt, supports } = version
  const tracked = trackedBy(supports)
  const tags = supports.filter((support) => isTag(support) && (full || meaningOf(support) === undefined))
  const time = (at: number, never: string) => (at >= Slot.NEVER ? never : moment(at, now))
  const age =
    from === undefined
      ? "unknown: only an entry with tags or dependencies records when it was loaded"
      : now < from.loadedAt
        ? `loaded ${moment(from.loadedAt, now)}, by a clock that is ahead of Redis's`
        : `${span(now - from.loadedAt)}, since ${new Date(from.loadedAt).toJSON()}`
  return [
    "",
    `version ${version.version}`,
    ...rows("state", [STATES[stateOf(version, now)]]),
    ...rows("age", [age]),
    ...rows("fresh until", [
      freshUntil === 0 ? "it was marked stale by expire" : time(freshUntil, "it is invalidated"),
    ]),
    ...rows("expires", [time(expiresAt, "never")]),
    ...rows("load took", [span(version.loadMs)]),
    ...(tracked === null ? [] : rows("tables", tableLines(tracked))),
    ...rows("tags", supportLines(tags, full)),
    ...rows(
      "depends on",
      supportLines(
        supports.filter((support) => !isTag(support)),
        full,
      ),
    ),
    ...rows("value", valueLines(valueText(version), full)),
  ]
}

const entryLine = ({ versions, bytes, unreadable, removedAt, now }: Inspection): string => {
  if (unreadable) return `none: the key holds ${size(bytes)} that this release cannot read`
  if (versions.length === 0) return "none"
  const end = removedAt === null ? "with no ttl" : `kept until ${moment(removedAt, now)}`
  return `${count(versions.length, "version")}, ${size(bytes)}, ${end}`
}

/** The plain view of a key. */
export const toLines = (inspection: Inspection, full: boolean): Array<string> => {
  const { cache, key, now, lease, intents, heldUntil, stamped, versions } = inspection
  const remarks = [
    lease?.voided && "voided, so its value will be refused",
    lease?.awaited && "other processes wait for it",
  ]
  const leases = lease === null ? [] : [[`held by ${lease.owner} until ${moment(lease.expiresAt, now)}`, ...remarks]]
  return [
    `${label(cache)} ${label(key)}`,
    ...rows("entry", [entryLine(inspection)]),
    ...rows(
      "lease",
      leases.map((parts) => parts.filter(Boolean).join("; ")),
    ),
    ...rows(
      "writes",
      intents.map(({ id, expiresAt }) => `${id}, whose intent lasts until ${moment(expiresAt, now)}`),
    ),
    ...(heldUntil === null ? [] : rows("hold", [`nothing is stored until ${moment(heldUntil, now)}`])),
    ...(stamped ? rows("stamp", ["entries that were made from this key are invalidated with it"]) : []),
    ...versions.flatMap((version) => versionLines(version, now, full)),
  ]
}
