import { Effect, Exit, Scope } from "effect"
import { afterAll, beforeAll } from "vitest"

/** Starts servers once for the enclosing file or `describe`. The object is filled in before the first test. */
export const shared = <A extends object>(start: Effect.Effect<A, unknown, Scope.Scope>): A => {
  const scope = Scope.makeUnsafe()
  const servers = {} as A
  beforeAll(async () => void Object.assign(servers, await Effect.runPromise(Scope.provide(start, scope))))
  afterAll(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  return servers
}
