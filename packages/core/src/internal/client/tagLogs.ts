import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { EVERY_KEY, type FeedEvent, type Namespace, StoreError } from "../../store/CacheStore.ts"
import * as ChangeLog from "../../store/ChangeLog.ts"
import type { Note, Reply, Survey } from "../../store/Protocol.ts"
import type { Runtime } from "../runtime/runtime.ts"
import type { Change, Prelude } from "./changes.ts"
import { isStoreError, nonsense } from "./lanes.ts"
import { makeStoreBatcher } from "./storeBatcher.ts"
import { newToken } from "./token.ts"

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
  /** Tells whether none of these tags has changed since those positions, or is being written. */
  readonly areUnchanged: (keys: ReadonlyArray<string>, since: Positions, done: (unchanged: boolean) => void) => void
  /** Comes before each change of a tag. A load makes its stamp and then asks the log, so one of the two sees the other. */
  readonly note: Prelude
  readonly noteAll: Effect.Effect<void, StoreError>
  readonly hear: (event: FeedEvent) => void
}

type Answer = Reply | StoreError

interface Question {
  readonly log: number
  readonly since: ChangeLog.Position | undefined
  readonly done: (reply: Answer) => void
}

interface Pending {
  readonly change: Change
  readonly done: (error: StoreError | undefined) => void
}

const ALL_LOGS = Arrays.makeBy(ChangeLog.LOGS, (log) => log)

const onLog = (log: number) => ({ key: `${log}`, epoch: newToken() })

const errorIn = (reply: Answer | undefined) =>
  reply?._tag === "Accepted" ? undefined : isStoreError(reply) ? reply : nonsense()

const noticeOf = (change: Change) => ({
  intent: "intent" in change ? change.intent : undefined,
  intentMs: change._tag === "Intend" ? change.ttlMs : 0,
  holdMs: change.holdMs ?? 0,
})

/** Makes them, and opens the logs: a load can rely only on one that was there before it began. */
export const makeTagLogs = (runtime: Runtime, namespace: Namespace): TagLogs => {
  let positions: Positions = { losses: 0, logs: [] }
  let outdated = false

  /** Asks each distinct question once. */
  const survey = (questions: ReadonlyArray<Omit<Question, "done">>): Effect.Effect<Array<Answer>> => {
    const nameOf = ({ log, since }: (typeof questions)[number]) => `${log} ${since?.epoch} ${since?.count}`
    const distinct = [...new Map(questions.map((question) => [nameOf(question), question])).values()]
    const operations = distinct.map(({ log, since }): Survey => ({ _tag: "Survey", ...onLog(log), since }))
    const { losses } = positions
    return Effect.map(Effect.exit(Effect.suspend(() => namespace.apply(operations))), (exit) => {
      const replies = Exit.isSuccess(exit) && losses === positions.losses ? exit.value : []
      const logs = [...positions.logs]
      const answers = new Map<string, Answer>()
      distinct.forEach((question, index) => {
        const reply = replies[index]
        if (reply?._tag === "Surveyed") logs[question.log] = { epoch: reply.epoch, count: reply.count }
        else outdated = true
        answers.set(nameOf(question), reply ?? nonsense())
      })
      positions = { losses: positions.losses, logs }
      return questions.map((question) => answers.get(nameOf(question))!)
    })
  }

  const ask = makeStoreBatcher<ReadonlyArray<Question>, ReadonlyArray<Answer>>(runtime, {
    send: (groups) =>
      Effect.map(survey(groups.flat()), (answers) => {
        let at = 0
        return groups.map((group) => answers.slice(at, (at += group.length)))
      }),
    settle: (group, answers) =>
      group.forEach(({ done }, index) => done(isStoreError(answers) ? answers : answers[index]!)),
  }).submit

  const notes = makeStoreBatcher<Pending, undefined>(runtime, {
    send: (pending) => {
      const merged = new Map<string, { readonly index: number; note: Note }>()
      const indices = pending.map(({ change }) => {
        const [log, mark] = ChangeLog.locate(change.key)
        const notice = noticeOf(change)
        const name = JSON.stringify([log, notice])
        const known = merged.get(name) ?? {
          index: merged.size,
          note: { _tag: "Note", ...onLog(log), ...notice, marks: "" },
        }
        known.note = { ...known.note, marks: known.note.marks + mark }
        merged.set(name, known)
        return known.index
      })
      return Effect.map(namespace.apply(Array.from(merged.values(), ({ note }) => note)), (replies) =>
        indices.map((index) => errorIn(replies[index])),
      )
    },
    settle: ({ done }, error) => done(error),
  }).submit

  const noteAll = (change: Change) =>
    Effect.suspend(() => {
      const notice = { marks: ChangeLog.EVERY, ...noticeOf(change) }
      return Effect.flatMap(
        namespace.apply(ALL_LOGS.map((log): Note => ({ _tag: "Note", ...onLog(log), ...notice }))),
        (replies) => {
          const error = ALL_LOGS.map((log) => errorIn(replies[log])).find(isStoreError)
          return error === undefined ? Effect.undefined : Effect.fail(error)
        },
      )
    })

  const notesOfAll = makeStoreBatcher<Pending, undefined>(runtime, {
    send: (pending) => Effect.forEach(pending, ({ change }) => noteAll(change)),
    settle: ({ done }, error) => done(error),
  }).submit

  const everyLog = ALL_LOGS.map((log) => ({ log, since: undefined }))
  const update = makeStoreBatcher<() => void, undefined>(runtime, {
    send: (waiting) => {
      outdated = false
      return Effect.as(
        survey(everyLog),
        waiting.map(() => undefined),
      )
    },
    settle: (done) => done(),
  }).submit
  runtime.fork(survey(everyLog))

  return {
    positions: () => positions,
    areOutdated: () => outdated,
    update,
    areUnchanged: (keys, since, done) => {
      const byLog = Object.values(Arrays.groupBy(keys.map(ChangeLog.locate), ([log]) => `${log}`))
      if (byLog.some(([[log]]) => since.logs[log] === undefined)) return done(false)
      let left = byLog.length
      let unchanged = true
      const judge = (marks: (typeof byLog)[number]) => (reply: Answer) => {
        const changed = reply._tag === "Surveyed" ? reply.changed : ChangeLog.EVERY
        unchanged &&= changed !== ChangeLog.EVERY && !marks.some(([, mark]) => changed.includes(mark))
        if (--left === 0) done(unchanged && since.losses === positions.losses)
      }
      ask(byLog.map((marks) => ({ log: marks[0][0], since: since.logs[marks[0][0]], done: judge(marks) })))
    },
    note: (change, done) => (change.key === EVERY_KEY ? notesOfAll : notes)({ change, done }),
    noteAll: noteAll({ _tag: "Invalidate", key: EVERY_KEY, intent: undefined }),
    hear: (event) => {
      if (event._tag === "Disconnected") positions = { losses: positions.losses + 1, logs: [] }
      outdated ||= event._tag === "Disconnected" || event._tag === "Changed" || event._tag === "Cleared"
    },
  }
}
