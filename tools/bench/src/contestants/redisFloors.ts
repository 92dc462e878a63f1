/**
 * The round trips of a locked, fenced cache with none of its logic: the reads of one tick in one `MGET`, and its claims
 * and commits in one script call each. Nobody waits, renews, times out or hears of a change.
 *
 * @module
 */
import { Effect, Schema } from "effect"
import type { Product } from "../product.ts"
import { type Open, type Setup, TTL_MS } from "./contestant.ts"
import { fromGet as fromEffectGet, ProductSchema } from "./effectStyle.ts"
import { connect } from "./ioredis.ts"
import { fromGet } from "./promiseStyle.ts"

const CLAIM = `
local replies = {}
for i, key in ipairs(KEYS) do
  replies[i] = redis.call("GET", key) or redis.call("SET", key .. ":lease", ARGV[1], "NX", "PX", 3000)
end
return replies`

const COMMIT = `
for i, key in ipairs(KEYS) do
  if redis.call("GET", key .. ":lease") == ARGV[1] then
    redis.call("SET", key, ARGV[i + 1], "PX", ${TTL_MS})
    redis.call("DEL", key .. ":lease")
  end
end
return {}`

type Reply = string | null | undefined
type Batched<Request> = (request: Request, done: (reply: Reply) => void) => void

const batched = <Request>(send: (requests: Array<Request>) => Promise<unknown>): Batched<Request> => {
  let requests: Array<Request> = []
  let callbacks: Array<(reply: Reply) => void> = []
  const flush = async () => {
    const waiting = callbacks
    const sent = send(requests)
    requests = []
    callbacks = []
    const replies = (await sent) as Array<Reply>
    waiting.forEach((done, index) => done(replies[index]))
  }
  return (request, done) => {
    callbacks.push(done)
    if (requests.push(request) === 1) process.nextTick(flush)
  }
}

const openCalls = async (setup: Setup) => {
  const client = await connect({ ...setup, concurrent: false })
  const claimSha = (await client.script("LOAD", CLAIM)) as string
  const commitSha = (await client.script("LOAD", COMMIT)) as string
  const token = String(process.pid)
  const keyOf = (id: number) => `${setup.prefix}:${id}`
  return {
    readMany: (ids: ReadonlyArray<number>) => client.mget(ids.map(keyOf)),
    read: batched<number>((ids) => client.mget(ids.map(keyOf))),
    claim: batched<number>((ids) => client.evalsha(claimSha, ids.length, ...ids.map(keyOf), token)),
    commit: batched<readonly [id: number, text: string]>((rows) =>
      client.evalsha(commitSha, rows.length, ...rows.map(([id]) => keyOf(id)), token, ...rows.map(([, text]) => text)),
    ),
    remove: (id: number) => client.del(keyOf(id)),
    close: async () => client.disconnect(),
  }
}

/** With promises and `JSON.parse`. */
export const openBare: Open = async (setup, query) => {
  const { readMany, read, claim, commit, remove, close } = await openCalls(setup)
  const fill = async (id: number) => {
    await new Promise((resolve) => claim(id, resolve))
    const value = await query(id)
    await new Promise((resolve) => commit([id, JSON.stringify(value)], resolve))
    return value
  }
  return {
    ...fromGet((id) => new Promise((resolve) => read(id, (text) => resolve(text ? JSON.parse(text) : fill(id))))),
    getMany: async (ids) => (await readMany(ids)).map((text) => JSON.parse(text!)),
    change: remove,
    close,
  }
}

/** With a fiber for each caller, and each value decoded by its Schema. */
export const openWithEffect: Open = async (setup, query) => {
  const { readMany, read, claim, commit, close } = await openCalls(setup)
  const json = Schema.toCodecJson(ProductSchema)
  const decode = Schema.decodeUnknownSync(json)
  const encode = Schema.encodeSync(json)
  const call = <Request>(send: Batched<Request>, request: Request) =>
    Effect.callback<void>((resume) => send(request, () => resume(Effect.void)))
  const fill = (id: number) =>
    call(claim, id).pipe(
      Effect.andThen(Effect.promise(() => query(id))),
      Effect.tap((value) => call(commit, [id, JSON.stringify(encode(value))] as const)),
    )
  return {
    ...fromEffectGet((id) =>
      Effect.callback<Product>((resume) =>
        read(id, (text) => resume(text ? Effect.succeed(decode(JSON.parse(text))) : fill(id))),
      ),
    ),
    getMany: (ids) => Effect.promise(async () => (await readMany(ids)).map((text) => decode(JSON.parse(text!)))),
    close,
  }
}
