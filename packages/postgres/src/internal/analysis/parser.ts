/**
 * Postgres's own parser. It is WebAssembly, and is loaded only by a program that tracks SQL.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { Node } from "libpg-query"

/** The statements in a text, or `undefined` if the parser refuses it. */
export type Parse = (text: string) => ReadonlyArray<Node> | undefined

export const loadParser: Effect.Effect<Parse> = Effect.promise(async () => {
  const { loadModule, parseSync } = await import("libpg-query")
  await loadModule()
  return (text) => Result.getOrUndefined(Result.try(() => (parseSync(text).stmts ?? []).map(({ stmt }) => stmt!)))
})
