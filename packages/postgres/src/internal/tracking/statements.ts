/**
 * Statements and connections that go through a `Channel`, and otherwise act as those that they wrap.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Effectable from "effect/Effectable"
import * as Stream from "effect/Stream"
import {
  CurrentTransformer,
  FragmentTypeId,
  type SqlConnection,
  type SqlError,
  type Statement,
  type Transformer,
} from "../unstable.ts"

export type Compiled = readonly [text: string, params: ReadonlyArray<unknown>]
type Sending<A> = Effect.Effect<A, SqlError>

type Before = (statement: Compiled) => Effect.Effect<void>

/** Runs statements. `send` must show each to `before`, just before it goes to the connection. */
export interface Channel {
  /** Gets each statement before any transformer does. */
  readonly own: WeakSet<object>
  readonly effect: <A>(send: (before: Before) => Sending<A>) => Sending<A>
  readonly stream: <A>(send: (before: Before) => Stream.Stream<A, SqlError>) => Stream.Stream<A, SqlError>
}

const CONNECTION_METHODS = [
  "execute",
  "executeRaw",
  "executeValues",
  "executeValuesUnprepared",
  "executeUnprepared",
] as const

/** A transformer of the application's may rewrite a statement, so what it gives is what counts. */
const showingTo = ({ own }: Channel, before: Before, withoutTransform: boolean) =>
  Effect.map(
    CurrentTransformer,
    (transformer): Transformer =>
      (statement, ...rest) => {
        own.add(statement)
        const final = transformer?.(statement, ...rest) ?? Effect.succeed(statement)
        return Effect.tap(final, (sent) => before(sent.compile(withoutTransform)))
      },
  )

/** Runs an effect whose statements pass the current transformer. */
export const through = <A>(channel: Channel, send: Sending<A>, withoutTransform = false): Sending<A> =>
  channel.effect((before) =>
    Effect.provideServiceEffect(send, CurrentTransformer, showingTo(channel, before, withoutTransform)),
  )

export class WrappedStatement<A> extends Effectable.Class<ReadonlyArray<A>, SqlError> implements Statement<A> {
  readonly [FragmentTypeId]: FragmentTypeId = FragmentTypeId
  readonly inner: Statement<A>
  readonly segments: Statement<A>["segments"]
  readonly compile: Statement<A>["compile"]
  private readonly channel: Channel

  constructor(inner: Statement<A>, channel: Channel) {
    super()
    this.inner = inner
    this.segments = inner.segments
    this.compile = (withoutTransform) => inner.compile(withoutTransform)
    this.channel = channel
  }

  override asEffect(): Sending<ReadonlyArray<A>> {
    return through(this.channel, this.inner)
  }
  get raw(): Statement<A>["raw"] {
    return through(this.channel, this.inner.raw, true)
  }
  get withoutTransform(): Statement<A>["withoutTransform"] {
    return through(this.channel, this.inner.withoutTransform, true)
  }
  get values(): Statement<A>["values"] {
    return through(this.channel, this.inner.values)
  }
  get valuesUnprepared(): Statement<A>["values"] {
    return through(this.channel, this.inner.valuesUnprepared)
  }
  get unprepared(): Statement<A>["unprepared"] {
    return through(this.channel, this.inner.unprepared)
  }
  get stream(): Statement<A>["stream"] {
    return this.channel.stream((before) =>
      Stream.provideServiceEffect(this.inner.stream, CurrentTransformer, showingTo(this.channel, before, false)),
    )
  }
  override toJSON(): unknown {
    return this.inner.toJSON()
  }
}

export const wrapConnection = (inner: SqlConnection, { effect, stream }: Channel): SqlConnection => {
  const methods = CONNECTION_METHODS.map((name) => [
    name,
    (...args: Parameters<SqlConnection["execute"]>) =>
      effect((before) =>
        Effect.andThen(before([args[0], args[1]]), () => (inner[name] as SqlConnection["execute"])(...args)),
      ),
  ])
  return {
    ...Object.fromEntries(methods),
    executeStream: (...args) =>
      stream((before) => Stream.unwrap(Effect.as(before([args[0], args[1]]), inner.executeStream(...args)))),
    executeBatch:
      inner.executeBatch &&
      ((statements) =>
        effect((before) => Effect.andThen(Effect.forEach(statements, before), () => inner.executeBatch!(statements)))),
  } satisfies SqlConnection
}
