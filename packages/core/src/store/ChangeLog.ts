/**
 * The record of which tags have changed lately. A load learns its tags only when it ends, so it takes a position in each
 * log beforehand, and afterwards asks what has changed since. A log that is lost starts a new epoch, in which no
 * earlier position means anything.
 *
 * Tags appear as digests: short hashes, written one after the other. Two tags with one digest cost a load, and no more.
 *
 * @module
 */
import * as Bloom from "./Bloom.ts"

/** How many logs the tags of a store are spread over. Like the digests, it is part of the stored format. */
export const LOGS = 8
/** The characters in a digest. */
export const DIGEST = 6
/** How many changes a log remembers. */
export const REACH = 512
/** The most writes that a log tells apart, and the most digests of one. Past either, they stand for every tag. */
export const MAX_INTENTS = 256
/** How long a log that nobody uses is kept, in milliseconds. */
export const IDLE_MS = 86_400_000
/** In place of digests: every tag. */
export const EVERY = "*"

/** A place in one log. */
export interface Position {
  readonly epoch: string
  /** How many changes the log had seen in that epoch. */
  readonly count: number
}

/** Tags that are being written, or are held. When that ends or expires, they count as changed. */
export interface Intent {
  readonly id: string
  readonly digests: string
  readonly expiresAt: number
}

/** One log. It is stored as JSON. */
export interface Log extends Position {
  /** Those of the latest changes, the oldest first. */
  readonly digests: string
  readonly intents: ReadonlyArray<Intent>
}

/** What a writer tells a log. */
export interface Notice {
  readonly digests: string
  /** With a positive `intentMs` the write is recorded or renewed. With zero it ends, and the tags have changed. */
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

/** The name that digests have in the stored text. */
const STORED = '"marks":'
const OPENING = '{"log":1,'

/** A log's stored text. */
export const encode = ({ epoch, count, digests, intents }: Log): string =>
  JSON.stringify({ log: 1, epoch, count, digests, intents }).replaceAll('"digests":', STORED)

/** Whether a stored text is a log, and no entry. */
export const isLog = (text: string): boolean => text.startsWith(OPENING)

/** The log that a text holds, or else a new one with this epoch. */
export const open = (text: string | undefined, epoch: string): Log =>
  text !== undefined && isLog(text)
    ? (JSON.parse(text.replaceAll(STORED, '"digests":')) as Log)
    : { epoch, count: 0, digests: "", intents: [] }

const append = (log: Log, digests: string): Log =>
  digests === EVERY
    ? { ...log, count: log.count + 1, digests: "" }
    : { ...log, count: log.count + digests.length / DIGEST, digests: (log.digests + digests).slice(-REACH * DIGEST) }

const union = (known: string, added: string): string => {
  if (known === EVERY || added === EVERY) return EVERY
  let digests = known
  for (let at = 0; at < added.length; at += DIGEST) {
    const digest = added.slice(at, at + DIGEST)
    if (!digests.includes(digest)) digests += digest
    if (digests.length > MAX_INTENTS * DIGEST) return EVERY
  }
  return digests
}

const intend = (log: Log, id: string, digests: string, expiresAt: number): Log => {
  const known = log.intents.find((intent) => intent.id === id)
  const intents = [
    ...log.intents.filter((intent) => intent !== known),
    { id, digests: union(known?.digests ?? "", digests), expiresAt: Math.max(known?.expiresAt ?? 0, expiresAt) },
  ]
  if (intents.length <= MAX_INTENTS) return { ...log, intents }
  const last = Math.max(...intents.map((intent) => intent.expiresAt))
  return { ...log, intents: [{ id: EVERY, digests: EVERY, expiresAt: last }] }
}

/** Turns the intents that have expired into changes: their writers may have died after the COMMIT. */
export const settle = (log: Log, now: number): Log =>
  log.intents.reduce(
    (log, intent) =>
      intent.expiresAt > now
        ? log
        : append({ ...log, intents: log.intents.filter((other) => other !== intent) }, intent.digests),
    log,
  )

/** Takes a writer's notice. */
export const note = (log: Log, { digests, intent, intentMs, holdMs }: Notice, now: number): Log => {
  if (intent !== undefined && intentMs > 0) return intend(log, intent, digests, now + intentMs)
  const ended = log.intents.find(({ id }) => id === intent)
  const rest = { ...log, intents: log.intents.filter((other) => other !== ended) }
  const changed = append(rest, ended === undefined ? digests : union(ended.digests, digests))
  if (holdMs === 0) return changed
  // Holds that end at about the same time share an intent, so that a stream of writes makes only a few.
  const grain = Math.ceil(holdMs / 8)
  const until = Math.ceil((now + holdMs) / grain) * grain
  return intend(changed, `hold-${until}`, digests, until)
}

/** The digests of all that has changed since a position or is being written now. `EVERY` where the log cannot tell. */
export const changedSince = (log: Log, { epoch, count }: Position): string => {
  const length = (log.count - count) * DIGEST
  if (epoch !== log.epoch || length < 0 || length > log.digests.length) return EVERY
  const digests = [log.digests.slice(log.digests.length - length), ...log.intents.map((intent) => intent.digests)]
  return digests.includes(EVERY) ? EVERY : digests.join("")
}
