import type { StoreError } from "../../store/CacheStore.ts"
import type { Commit, Grant, Release, Reply } from "../../store/Protocol.ts"
import { isStoreError } from "../runtime/batcher.ts"
import { makeTicker } from "../runtime/ticker.ts"
import type { Parts } from "../parts.ts"

type Done = (reply: Reply | StoreError) => void

/** A lease that this process holds. It is renewed until the store has answered its commit or its release. */
export interface Lease {
  readonly number: number
  readonly commit: (
    result: Pick<Commit, "slot" | "ttlMs">,
    as: Pick<Commit, "announce" | "isChange">,
    stamp: string | undefined,
    done: Done,
  ) => void
  readonly release: (done: Done) => void
}

/** Gives the function that takes charge of a grant. */
export const makeLeases = <A>(
  { runtime, session, codec, counters }: Parts<A>,
  leaseMs: number,
): ((grant: Grant) => Lease) => {
  const everyThird = makeTicker(runtime, Math.max(1, leaseMs / 3))

  /** Renews a lease until told to stop or until it is lost, with one renewal on its way at a time. */
  const keepRenewing = (grant: Grant) => {
    let onItsWay = false
    const stop = everyThird(() => {
      if (onItsWay) return
      onItsWay = true
      session.renewals(
        () => ({ _tag: "Renew", ...grant, leaseMs }),
        (reply) => {
          onItsWay = false
          if (isStoreError(reply)) counters.storeErrors++
          else if (reply._tag === "Refused") stop()
        },
      )
    })
    return stop
  }

  const end = (operation: Commit | Release, stopRenewing: () => void, done: Done) =>
    session.endings(
      () => operation,
      (reply) => {
        stopRenewing()
        if (isStoreError(reply)) counters.storeErrors++
        done(reply)
      },
    )

  return (grant) => {
    const { key, owner, number } = grant
    const stop = keepRenewing(grant)
    return {
      number,
      commit: ({ slot, ttlMs }, { announce, isChange }, stamp, done) =>
        end(
          { _tag: "Commit", key, owner, number, version: codec.version, slot, ttlMs, announce, isChange, stamp },
          stop,
          done,
        ),
      release: (done) => end({ _tag: "Release", key, owner, number }, stop, done),
    }
  }
}
