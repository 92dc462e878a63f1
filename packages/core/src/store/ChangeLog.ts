/**
 * The record of which tags have changed lately. A load learns its tags only when it ends, so it takes a position in each
 * log beforehand, and afterwards asks what has changed since. A log that is lost starts a new epoch, in which no
 * earlier position means anything.
 *
 * Tags appear as digests: short hashes, written one after the other. Two tags with one digest cost a load, and no more.
 *
 * @module
 */
import { limits } from "../limits.ts"
import * as Bloom from "./Bloom.ts"

/** How many logs the tags of a store are spread over. Like the digests, it is part of the stored format. */
export const LOGS = 8
/** The characters in a digest. */
export const DIGEST = 6
/** How many distinct digests a log remembers the last change of. */
export const REACH: number = limits.logReach
/** How many intents a log tells apart. One more stands for every tag, until it expires. */
export const MAX_INTENTS: number = limits.logIntents
/** How long a log that nobody uses is kept, in milliseconds. */
export const IDLE_MS = 86_400_000
/** In place of digests: every tag. */
export const EVERY = "*"
/** The id of the intent that a change with `holdMs` leaves behind. */
export const HOLD = "hold"
/** The id of the intent on `EVERY` that stands for those past `MAX_INTENTS`. */
export const OVERFLOW = "overflow"

/** A place in one log. */
export interface Position {
  readonly epoch: string
  /** How many times the log had taken changes in that epoch. */
  readonly count: number
}

/**
 * One log. It is stored as a line of JSON and then its two texts, which are searched and spliced as they stand.
 *
 * An intent is one write of one tag, or its hold. When it ends or expires, the tag counts as changed.
 */
export interface Log extends Position {
  /** The count of the last change that is forgotten, or was of every tag. No earlier position can be answered. */
  readonly floor: number
  /** How many intents there are, and a time before which none expires. */
  readonly open: number
  readonly due: number
  /** Each digest's last change, the oldest first: a space, the digest, and the count in a fixed width. */
  readonly changes: string
  /** For each: a line break, the digest, the id as JSON, and the expiry in a fixed width. */
  readonly intents: string
}

/** What a writer tells a log. */
export interface Notice {
  readonly digests: string
  /** With a positive `intentMs` the write is recorded or renewed. With zero it ends for these tags, which have changed. */
  readonly intent: string | undefined
  readonly intentMs: number
  /** For how long after the change the tags still count as being written. */
  readonly holdMs: number
}

/** Which log a tag belongs to, and its digest there. */
export const locate = (key: string): readonly [log: number, digest: string] => {
  const [first, second] = Bloom.fingerprint(key)
  return [first % LOGS, (second >>> 1).toString(36).padStart(DIGEST, "0")]
}

const OPENING = '{"log":2,'
/** The characters in a number. It holds any safe integer. */
const WIDTH = 11
const RECORD = 1 + DIGEST + WIDTH

const written = (number: number) => Math.ceil(number).toString(36).padStart(WIDTH, "0")
const numberAt = (text: string, at: number) => Number.parseInt(text.slice(at, at + WIDTH), 36)
const countAt = (changes: string, index: number) => numberAt(changes, index * RECORD + 1 + DIGEST)

/** The distinct digests in a text. `EVERY` counts as one. */
const split = (digests: string) => {
  const each = new Set<string>()
  for (let at = 0; at < digests.length; at += DIGEST) each.add(digests.slice(at, at + DIGEST))
  return [...each]
}

/** A log's stored text. */
export const encode = ({ epoch, count, floor, open, due, changes, intents }: Log): string =>
  `${JSON.stringify({ log: 2, epoch, count, floor, open, due })}\n${changes}${intents}`

/** Whether a stored text is a log, and no entry. */
export const isLog = (text: string): boolean => text.startsWith(OPENING)

/** The log that a text holds, or else a new one with this epoch. */
export const open = (text: string | undefined, epoch: string): Log => {
  if (text === undefined || !isLog(text))
    return { epoch, count: 0, floor: 0, open: 0, due: 0, changes: "", intents: "" }
  const body = text.indexOf("\n") + 1
  const found = text.indexOf("\n", body)
  const cut = found < 0 ? text.length : found
  return { ...JSON.parse(text.slice(0, body)), changes: text.slice(body, cut), intents: text.slice(cut) }
}

/** The records with a higher count. */
const above = (changes: string, count: number) => {
  let [low, high] = [0, changes.length / RECORD]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (countAt(changes, middle) > count) high = middle
    else low = middle + 1
  }
  return changes.slice(low * RECORD)
}

const append = (log: Log, digests: ReadonlyArray<string>): Log => {
  const count = log.count + 1
  if (digests.includes(EVERY)) return { ...log, count, floor: count, changes: "" }
  const outdated = digests.map((digest) => log.changes.indexOf(` ${digest}`)).filter((at) => at >= 0)
  let changes = ""
  let from = 0
  for (const at of outdated.sort((a, b) => a - b)) {
    changes += log.changes.slice(from, at)
    from = at + RECORD
  }
  changes += log.changes.slice(from) + digests.map((digest) => ` ${digest}${written(count)}`).join("")
  const excess = changes.length / RECORD - limits.logReach
  if (excess <= 0) return { ...log, count, changes }
  const floor = countAt(changes, excess - 1)
  return { ...log, count, floor, changes: above(changes, floor) }
}

/** Forgets the changes up to a count, but for the latest `keep`. */
export const forget = (log: Log, count: number, keep: number): Log => {
  const { changes } = log
  const length = changes.length / RECORD
  const floor = length > keep ? Math.min(count, countAt(changes, length - keep) - 1) : 0
  return floor > log.floor ? { ...log, floor, changes: above(changes, floor) } : log
}

const intentsOn = (digest: string) => `\n${digest}"`
const nameOf = (digest: string, id: string) => `\n${digest}${JSON.stringify(id)}`

const end = (log: Log, digest: string, id: string): Log => {
  const name = nameOf(digest, id)
  const at = log.intents.indexOf(name)
  if (at < 0) return log
  return { ...log, open: log.open - 1, intents: log.intents.slice(0, at) + log.intents.slice(at + name.length + WIDTH) }
}

const intend = (log: Log, digest: string, id: string, expiresAt: number): Log => {
  const { intents, open } = log
  const name = nameOf(digest, id)
  const found = intents.indexOf(name)
  if (found >= 0) {
    const at = found + name.length
    if (numberAt(intents, at) >= expiresAt) return log
    return { ...log, intents: intents.slice(0, at) + written(expiresAt) + intents.slice(at + WIDTH) }
  }
  if (open >= limits.logIntents && digest !== EVERY) return intend(log, EVERY, OVERFLOW, expiresAt)
  const due = open === 0 ? expiresAt : Math.min(log.due, expiresAt)
  return { ...log, open: open + 1, due, intents: intents + name + written(expiresAt) }
}

const intendAll = (log: Log, digests: ReadonlyArray<string>, id: string, expiresAt: number) =>
  digests.reduce((log, digest) => intend(log, digest, id, expiresAt), log)

/** Turns the intents that have expired into changes: their writers may have died after the COMMIT. */
export const settle = (log: Log, now: number): Log => {
  if (log.open === 0 || log.due > now) return log
  const expired = new Set<string>()
  const rest = { ...log, open: 0, due: Number.MAX_SAFE_INTEGER, intents: "" }
  for (const line of log.intents.split("\n").slice(1)) {
    const expiresAt = numberAt(line, line.length - WIDTH)
    if (expiresAt <= now) expired.add(line.slice(0, line.indexOf('"')))
    else {
      rest.open++
      rest.due = Math.min(rest.due, expiresAt)
      rest.intents += `\n${line}`
    }
  }
  return expired.size === 0 ? rest : append(rest, [...expired])
}

/** Takes a writer's notice. */
export const note = (log: Log, { intent, intentMs, holdMs, ...notice }: Notice, now: number): Log => {
  const digests = split(notice.digests)
  if (intent !== undefined && intentMs > 0) return intendAll(log, digests, intent, now + intentMs)
  const rest = intent === undefined ? log : digests.reduce((log, digest) => end(log, digest, intent), log)
  const changed = append(rest, digests)
  if (holdMs === 0) return changed
  return intendAll(changed, digests, HOLD, now + holdMs)
}

/** Those of some digests that have changed since a position or are being written now. `EVERY` where the log cannot tell. */
export const changedSince = (log: Log, { epoch, count }: Position, digests: string): string => {
  const isWritten = (digest: string) => log.intents.includes(intentsOn(digest))
  if (epoch !== log.epoch || count > log.count || count < log.floor || isWritten(EVERY)) return EVERY
  const recent = above(log.changes, count)
  return split(digests)
    .filter((digest) => recent.includes(` ${digest}`) || isWritten(digest))
    .join("")
}
