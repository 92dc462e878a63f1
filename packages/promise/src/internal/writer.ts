import { Options, type Tags, type WriteOptions as EngineOptions } from "@seawall/core"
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

/** The members that a cache and the tags share. */
export const writerOf = <K>({ change }: Engine, { use }: Part<Tags.TagWriter>, copy: (key: K) => K): Writer<K> => {
  const texts = (member: string, keys: Iterable<K>) => listOf(member, keys, copy) as Array<string>
  const writeMany = (member: string, keys: Iterable<K>, mutation: () => unknown, options: WriteOptions | undefined) =>
    change(() => {
      const [list, effect] = [texts(member, keys), mutationOf(member, mutation)]
      return use((writer) => writer.writeMany(list, effect, optionsOf(member, options)))
    }) as Promise<never>
  const invalidateMany = (keys: Iterable<K>) =>
    change(() => {
      const list = texts("invalidateMany", keys)
      return use((writer) => writer.invalidateMany(list))
    })
  return {
    write: (key, mutation, options) => writeMany("write", [key], mutation, options),
    writeMany: (keys, mutation, options) => writeMany("writeMany", keys, mutation, options),
    invalidate: (key) => invalidateMany([key]),
    invalidateMany,
    invalidateAll: () => change(() => use((writer) => writer.invalidateAll)),
  }
}
