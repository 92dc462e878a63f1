import type { StoreError } from "@seawall/core"
import * as Arrays from "effect/Array"
import type { Router } from "../client/router.ts"
import { isCrossSlot, MAX_KEYS, ofKeys, sendInWaves } from "../client/waves.ts"

/** Each key's text, `null` if it has none, or the failure of its shard. */
export type Texts = Array<string | null | StoreError>

/** A store's reads of whole keys. */
export interface Mgets {
  /** One command, for keys that may share one. It takes along the keys that wait in `soon`. */
  readonly now: (keys: ReadonlyArray<string>) => Promise<Texts>
  /**
   * Reads any number of small keys in one round trip. They wait for the running code to end, as it may be about to read
   * the entries that they belong to, and a second command would cost a lone hit a fifth of its time.
   */
  readonly soon: (keys: ReadonlyArray<string>, done: (texts: Texts) => void) => void
}

export const makeMgets = (router: Router): Mgets => {
  let waiting: Parameters<Mgets["soon"]> | undefined

  const send = (keys: ReadonlyArray<string>) =>
    router.call<Texts>(keys[0]!, { name: "mget", args: keys, hurried: true })
  const batch = ofKeys("command", send)

  // The answers are small, so the waves need not wait for each other.
  const sendAlone: Mgets["soon"] = (keys, done) => {
    const waves = Arrays.chunksOf(keys, MAX_KEYS).map((wave) => sendInWaves(router, wave, batch))
    void Promise.all(waves).then((answers) => done(answers.flat()))
  }

  const flush = () => {
    const left = waiting
    waiting = undefined
    if (left !== undefined) sendAlone(...left)
  }

  return {
    soon: (keys, done) => {
      // Reads keep their order, and so do the sets that wait for them.
      flush()
      if (!router.spans.command || keys.length > MAX_KEYS) return sendAlone(keys, done)
      waiting = [keys, done]
      void Promise.resolve().then(flush)
    },
    now: (keys) => {
      if (waiting === undefined) return send(keys)
      const [others, done] = waiting
      waiting = undefined
      return send([...keys, ...others]).then(
        (texts) => {
          done(texts.splice(keys.length))
          return texts
        },
        (error: StoreError) => {
          if (!isCrossSlot(error)) {
            done(others.map(() => error))
            throw error
          }
          router.spans.command = false
          sendAlone(others, done)
          return send(keys)
        },
      )
    },
  }
}
