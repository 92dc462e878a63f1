import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { EVERY_KEY, type FeedEvent, type Namespace, type StoreError } from "../../store/CacheStore.ts"
import * as ChangeLog from "../../store/ChangeLog.ts"
import type { Change, Note, Survey } from "../../store/Protocol.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { errorIn, isStoreError, type Lane, makeLane } from "../runtime/batcher.ts"
import { newToken } from "../runtime/token.ts"

/** Where each log stood at some moment in the past. */
export interface Positions {
  /** How many connections had been lost by then. After another, the store may have gone back in time. */
  readonly losses: number
  readonly logs: ReadonlyArray<ChangeLog.Position | undefined>
}

/** This process's dealings with the tags' change logs. */
export interface TagLogs {
  /** The latest that are known. */
  readonly positions: () => Positions
  /** Whether a tag is known to have changed since they were read, or they could not be. */
  readonly areOutdated: () => boolean
  /** Reads them again. */
  readonly update: (done: () => void) => void
  /**
   * Tells whether none of these tags has changed since those positions, or is being written. A log is `overrun` if it has
   * not been lost, and yet counts every tag as changed. `changed` is one that a log counts so, if any does.
   */
  readonly areUnchanged: (
    keys: ReadonlyArray<string>,
    since: Positions,
    done: (unchanged: boolean, overrun?: boolean, changed?: string) => void,
  ) => void
  /** Comes before each change of a tag. A load makes its stamp and then asks the log, so one of the two sees the other. */
  readonly note: Lane<Change, undefined>
  readonly noteAll: Effect.Effect<void, StoreError>
  readonly hear: (event: FeedEvent) => void
}

interface Question {
  readonly log: number
  readonly since: ChangeLog.Position | undefined
  readonly digests: ReadonlyArray<string>
}

const ALL_LOGS = Arrays.makeBy(ChangeLog.LOGS, (log) => log)

const onLog = (log: number) => ({ key: `${log}`, epoch: newToken() })

/** The logs that a change must be noted in, and as what. */
const placesOf = (key: string) =>
  key === EVERY_KEY ? ALL_LOGS.map((log) => [log, ChangeLog.EVERY] as const) : [ChangeLog.locate(key)]

/** Makes them, and opens the logs: a load can rely only on one that was there before it began. */
export const makeTagLogs = (runtime: Runtime, namespace: Namespace): TagLogs => {
  let positions: Positions = { losses: 0, logs: [] }
  let outdated = false

  /** Gives what has changed in each log, or nothing where it did not answer or was lost. Questions about one position are asked as one. */
  const survey = (groups: ReadonlyArray<ReadonlyArray<Question>>) => {
    const nameOf = ({ log, since }: Question) => `${log} ${since?.epoch} ${since?.count}`
    const distinct = Object.values(Arrays.groupBy([...new Set(groups)].flat(), nameOf))
    const operations = distinct.map((alike): Survey => {
      const [{ log, since }] = alike
      const digests = [...new Set(alike.flatMap(({ digests }) => digests))].join("")
      return { _tag: "Survey", ...onLog(log), since, digests }
    })
    const { losses } = positions
    return Effect.map(
      Effect.orElseSucceed(namespace.apply(operations), () => []),
      (replies) => {
        const logs = [...positions.logs]
        const answers = new Map<string, string>()
        distinct.forEach(([question], index) => {
          const reply = replies[index]
          if (reply?._tag !== "Surveyed" || losses !== positions.losses) return void (outdated = true)
          logs[question.log] = { epoch: reply.epoch, count: reply.count }
          const wasLost = reply.changed === ChangeLog.EVERY && reply.epoch !== question.since?.epoch
          if (!wasLost) answers.set(nameOf(question), reply.changed)
        })
        positions = { losses: positions.losses, logs }
        return groups.map((group) => group.map((question) => answers.get(nameOf(question))))
      },
    )
  }

  const ask = makeLane(runtime, survey)

  const note = makeLane(runtime, (changes: ReadonlyArray<Change>) => {
    const notes: Array<Note> = []
    const merged = new Map<string, number>()
    const places = changes.map((change) =>
      placesOf(change.key).map(([log, digests]) => {
        const intent = "intent" in change ? change.intent : undefined
        const notice = { intent, intentMs: change._tag === "Intend" ? change.ttlMs : 0, holdMs: change.holdMs ?? 0 }
        const name = JSON.stringify([log, notice, digests === ChangeLog.EVERY])
        const at = merged.get(name) ?? notes.length
        const earlier = digests === ChangeLog.EVERY ? "" : (notes[at]?.digests ?? "")
        notes[at] = { _tag: "Note", ...onLog(log), ...notice, digests: earlier + digests }
        merged.set(name, at)
        return at
      }),
    )
    return Effect.map(namespace.apply(notes), (replies) =>
      places.map((some) => some.map((at) => errorIn(replies[at])).find(isStoreError)),
    )
  })

  const everyLog = ALL_LOGS.map((log) => ({ log, since: undefined, digests: [] }))
  runtime.fork(survey([everyLog]))

  return {
    positions: () => positions,
    areOutdated: () => outdated,
    update: (done) => {
      outdated = false
      ask(everyLog, done)
    },
    areUnchanged: (keys, since, done) => {
      const byLog = Object.values(Arrays.groupBy(keys.map(ChangeLog.locate), ([log]) => `${log}`))
      const questions = byLog.map((places) => {
        const [[log]] = places
        return { log, since: since.logs[log], digests: places.map(([, digest]) => digest) }
      })
      if (questions.some(({ since }) => since === undefined)) return done(false)
      const isSpared = (answer: string | undefined, index: number) => {
        const changed = answer ?? ChangeLog.EVERY
        return changed !== ChangeLog.EVERY && !questions[index]!.digests.some((digest) => changed.includes(digest))
      }
      ask(questions, (answers) => {
        if (isStoreError(answers)) return done(false)
        if (answers.every(isSpared) && since.losses === positions.losses) return done(true)
        const changed = keys.find((key) => {
          const [log, digest] = ChangeLog.locate(key)
          const answer = answers[questions.findIndex((question) => question.log === log)]
          return answer === ChangeLog.EVERY || answer?.includes(digest)
        })
        done(false, answers.includes(ChangeLog.EVERY), changed)
      })
    },
    note,
    noteAll: Effect.callback((resume) =>
      note({ _tag: "Invalidate", key: EVERY_KEY, intent: undefined }, (error) =>
        resume(error ? Effect.fail(error) : Effect.void),
      ),
    ),
    hear: (event) => {
      if (event._tag === "Disconnected") positions = { losses: positions.losses + 1, logs: [] }
      outdated ||= event._tag === "Disconnected" || event._tag === "Changed" || event._tag === "Cleared"
    },
  }
}
