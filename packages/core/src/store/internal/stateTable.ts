import { Effect, type Scope } from "effect"
import * as BoundedMap from "../../BoundedMap.ts"
import * as Time from "../../Time.ts"
import * as Protocol from "../Protocol.ts"

/** One text for a cache's name and a key, whatever characters they hold. */
export const addressOf = (cache: string, key: string): string => `${cache.length}:${cache}:${key}`

/** The keys of one cache among some addresses. */
export const keysOf = (cache: string, addresses: Iterable<string>): Array<string> => {
  const prefix = addressOf(cache, "")
  return Array.from(addresses)
    .filter((address) => address.startsWith(prefix))
    .map((address) => address.slice(prefix.length))
}

const sizeOf = (address: string, { entry }: Protocol.State) =>
  entry ? BoundedMap.bytesOf(address) + BoundedMap.bytesOf(entry.text) : 0

/** States in memory, each kept until its last part expires. */
export interface StateTable {
  readonly get: (address: string) => Protocol.State
  readonly set: (address: string, state: Protocol.State) => void
  readonly addresses: () => Iterable<string>
}

export const makeStateTable = (
  capacity: number,
  maxBytes: number = Infinity,
): Effect.Effect<StateTable, never, Scope.Scope> =>
  Effect.gen(function* () {
    const clock = yield* Time.steady
    const map = yield* Time.withSteady(
      BoundedMap.make<BoundedMap.Item & { readonly state: Protocol.State }>(capacity, maxBytes),
    )
    return {
      get: (address) => map.get(address, clock.currentTimeMillisUnsafe())?.state ?? {},
      set: (address, state) => {
        const until = Protocol.expiry(state)
        if (until === -Infinity) map.delete(address)
        else map.set(address, { state, until, size: sizeOf(address, state), visited: false })
      },
      addresses: () => map.items.keys(),
    }
  })
