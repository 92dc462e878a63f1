import { StoreError } from "@seawall/core"
import hashSlotOf from "cluster-key-slot"
import { isRefusal } from "./failures.ts"
import { type Router, toStoreError } from "./router.ts"

/** About as many bytes as one command may carry or fetch, unless a single value is larger. */
export const MAX_BYTES: number = 4 * 1024 * 1024

/** Whether a call was refused, and did not run, because its keys lie in several hash slots. */
export const isCrossSlot = (error: unknown): boolean => isRefusal(error, /CROSSSLOT/)

/** The most keys in one command. Twice this is still well within what Lua can unpack. */
export const MAX_KEYS = 1_000

/** How to send items that each concern one Redis key. */
export interface Batch<Item, Reply> {
  /** Whether `send` runs a script or a plain command. */
  readonly kind: keyof Router["spans"]
  readonly keyOf: (item: Item) => string
  /** About how many bytes an item sends or fetches. */
  readonly sizeOf: (item: Item) => number
  /** Sends items of one hash slot. It may answer only the first few, if the others did not run. */
  readonly send: (items: ReadonlyArray<Item>) => Promise<ReadonlyArray<Reply | StoreError>>
}

type Routes = Pick<Router, "spans">

/** A batch whose items are the keys themselves. */
export const ofKeys = <Reply>(
  kind: keyof Router["spans"],
  send: Batch<string, Reply>["send"],
): Batch<string, Reply> => ({
  kind,
  send,
  keyOf: (key) => key,
  sizeOf: (key) => key.length,
})

/** The replies to a batch. Throws the first failure among them. */
export const allOf = <Reply>(replies: ReadonlyArray<Reply | StoreError>): ReadonlyArray<Reply> => {
  for (const reply of replies) if (reply instanceof StoreError) throw reply
  return replies as ReadonlyArray<Reply>
}

const sendAll = async <Item, Reply>(items: ReadonlyArray<Item>, batch: Batch<Item, Reply>) => {
  let replies: ReadonlyArray<Reply | StoreError> = []
  try {
    replies = await batch.send(items)
    while (replies.length < items.length) replies = replies.concat(await batch.send(items.slice(replies.length)))
    return replies
  } catch (error) {
    return replies.concat(Array(items.length - replies.length).fill(toStoreError(error)))
  }
}

/** Sends the items of each hash slot side by side, and answers them in their first order. */
const sendByHashSlot = async <Item, Reply>(items: ReadonlyArray<Item>, batch: Batch<Item, Reply>) => {
  const groups = new Map<number, Array<number>>()
  items.forEach((item, index) => {
    const hashSlot = hashSlotOf(batch.keyOf(item))
    if (!groups.get(hashSlot)?.push(index)) groups.set(hashSlot, [index])
  })
  const replies = Array<Reply | StoreError>(items.length)
  await Promise.all(
    Array.from(groups.values(), async (indices) => {
      const group = indices.map((index) => items[index]!)
      const answered = await sendAll(group, batch)
      indices.forEach((index, position) => (replies[index] = answered[position]!))
    }),
  )
  return replies
}

const sendWave = async <Item, Reply>({ spans }: Routes, items: ReadonlyArray<Item>, batch: Batch<Item, Reply>) => {
  if (spans[batch.kind]) {
    const replies = await sendAll(items, batch)
    if (!isCrossSlot(replies[0])) return replies
    spans[batch.kind] = false
  }
  return sendByHashSlot(items, batch)
}

/**
 * Sends any number of items in waves that are bounded by count and by bytes, and answers each in order. One wave waits
 * for the last, so that renewals and heartbeats get through in between.
 */
export const sendInWaves = async <Item, Reply>(
  routes: Routes,
  items: ReadonlyArray<Item>,
  batch: Batch<Item, Reply>,
): Promise<ReadonlyArray<Reply | StoreError>> => {
  const replies: Array<Reply | StoreError> = []
  while (replies.length < items.length) {
    const from = replies.length
    const limit = Math.min(items.length, from + MAX_KEYS)
    let to = from
    for (let bytes = 0; to < limit; to++) {
      bytes += batch.sizeOf(items[to]!)
      if (bytes > MAX_BYTES && to > from) break
    }
    const wave = items.slice(from, to)
    replies.push(...(await sendWave(routes, wave, batch)))
  }
  return replies
}
