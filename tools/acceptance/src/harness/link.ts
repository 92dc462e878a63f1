import { createBirpc } from "birpc"
import { Cause, Data, Effect, Exit, Predicate, Record } from "effect"

/** A call into another process failed. `reason` is a `CacheError`'s reason, another error's tag, `Defect` or `Gone`. */
export class RemoteError extends Data.TaggedError("RemoteError")<{
  readonly reason: string
  readonly message: string
}> {}

type Calls = Record<string, (...args: never) => Effect.Effect<unknown, unknown>>

/** The calls of the process at the other end. */
export type Remote<T extends Calls> = {
  readonly [Name in keyof T]: (
    ...args: Parameters<T[Name]>
  ) => Effect.Effect<Effect.Success<ReturnType<T[Name]>>, RemoteError>
}

/** One end of a Node IPC channel. */
export interface Port {
  send(message: object, onSent: (error: Error | null) => void): unknown
  on(event: "message" | "disconnect", listener: (message: unknown) => void): unknown
}

type Answer = { readonly value: unknown } | { readonly reason: string; readonly message: string }

const reasonOf = (error: unknown): string => {
  if (error instanceof RemoteError) return error.reason
  const tagged = Predicate.hasProperty(error, "reason") ? error.reason : error
  return Predicate.hasProperty(tagged, "_tag") ? String(tagged._tag) : "Defect"
}

const toAnswer = (exit: Exit.Exit<unknown, unknown>): Answer =>
  Exit.isSuccess(exit)
    ? { value: exit.value }
    : { reason: reasonOf(Cause.squash(exit.cause)), message: Cause.pretty(exit.cause) }

/** Serves `ours` on the port, and gives the other end's calls. Arguments and results are structured clones. */
export const link = <Theirs extends Calls>(port: Port, ours: Calls): Remote<Theirs> => {
  const served = Record.map(
    ours,
    (call) =>
      (...args: never) =>
        Effect.runPromiseExit(Effect.suspend(() => call(...args))).then(toAnswer),
  )
  const rpc = createBirpc<Record<string, (...args: Array<unknown>) => Answer>, typeof served>(served, {
    // A message that cannot be sent is followed by "disconnect", which fails its call.
    post: (message) => void port.send(message, () => {}),
    on: (listener) => void port.on("message", listener),
    timeout: -1,
  })
  port.on("disconnect", () => rpc.$close())

  const call = (name: string, args: Array<unknown>) =>
    Effect.tryPromise({
      try: () => rpc.$call(name, ...args),
      catch: () => new RemoteError({ reason: "Gone", message: `The process ended before it answered ${name}` }),
    }).pipe(Effect.flatMap((answer) => ("value" in answer ? Effect.succeed(answer.value) : new RemoteError(answer))))

  // Without the exception, a promise would take the proxy for another promise.
  return new Proxy({} as Remote<Theirs>, {
    get: (_, name) =>
      typeof name === "string" && name !== "then" ? (...args: Array<unknown>) => call(name, args) : undefined,
  })
}
