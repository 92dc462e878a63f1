import { type Cache, Options, type WriteOptions as EngineOptions } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { WriteOptions, Writer } from "../Cache.ts"
import { SeawallError } from "../SeawallError.ts"
import type { Engine, Part } from "./engine.ts"
import { awaiting, checking, knownOptions, outward } from "./errors.ts"

/** A Promise in the function's place is a mutation that is running already, with nothing to cover it. */
export const mutationOf = <T>(member: string, mutation: () => T): Effect.Effect<Awaited<T>, unknown> => {
  if (Predicate.isFunction(mutation)) return awaiting(mutation)
  throw new SeawallError(
    "MISUSE",
    `${member} takes a function that makes the change, as in () => save(), and not its result.`,
  )
}

/** A slip in these would otherwise show only in an outage. */
export const optionsOf = (member: string, options: WriteOptions = {}): EngineOptions =>
  checking(() => {
    const names = member === "transaction" ? ["onUnconfirmed"] : ["onUnconfirmed", "onStoreDown"]
    const { onStoreDown = "fail", onUnconfirmed } = knownOptions(member, options, names)
    if (onUnconfirmed !== undefined) Options.callback(`${member}: onUnconfirmed`, onUnconfirmed)
    return {
      onStoreDown: Options.oneOf(`${member}: onStoreDown`, onStoreDown, ["fail", "proceed"]),
      onUnconfirmed:
        onUnconfirmed && ((error) => Effect.orDie(awaiting(() => onUnconfirmed(outward(error) as SeawallError)))),
    }
  })

/** The keys as they are now, since the call may have to wait for the store. */
export const listOf = <K>(member: string, keys: Iterable<K>, copy: (key: K) => K): Array<K> => {
  if (Predicate.isObjectKeyword(keys) && Symbol.iterator in keys) return Array.from(keys, (key) => copy(key))
  throw new SeawallError("MISUSE", `${member} takes a list of keys, but was given ${typeof keys}.`)
}

type EngineWriter<K> = Pick<Cache<K, unknown, unknown>, keyof Writer<K>>

/** The members that a cache and the tags share. */
export const writerOf = <K>({ change }: Engine, use: Part<EngineWriter<K>>["use"], copy: (key: K) => K): Writer<K> => ({
  write: (key, mutation, options) =>
    change(() => {
      const [copied, effect] = [copy(key), mutationOf("write", mutation)]
      return use((writer) => writer.write(copied, effect, optionsOf("write", options)))
    }),
  writeMany: (keys, mutation, options) =>
    change(() => {
      const [list, effect] = [listOf("writeMany", keys, copy), mutationOf("writeMany", mutation)]
      return use((writer) => writer.writeMany(list, effect, optionsOf("writeMany", options)))
    }),
  invalidate: (key) =>
    change(() => {
      const copied = copy(key)
      return use((writer) => writer.invalidate(copied))
    }),
  invalidateMany: (keys) =>
    change(() => {
      const list = listOf("invalidateMany", keys, copy)
      return use((writer) => writer.invalidateMany(list))
    }),
  invalidateAll: () => change(() => use((writer) => writer.invalidateAll)),
})
