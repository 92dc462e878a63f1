import type { StoreError } from "@seawall/core"
import hashSlotOf from "cluster-key-slot"
import { ELSEWHERE, isRefusal } from "./failures.ts"
import type { Primary } from "./primary.ts"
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
  /** For reads on Cluster: sends items of any of one primary's hash slots, as a command each and with no redirects. */
  readonly sendTo?: (primary: Primary, items: ReadonlyArray<Item>) => Promise<ReadonlyArray<Reply>>
}

type Routes = Pick<Router, "spans"> & Partial<Pick<Router, "clustered" | "ownerOf">>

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

/** Sends the items of each group side by side, and answers them in their first order. */
const inGroups = async <Item, Group, Reply>(
  items: ReadonlyArray<Item>,
  groupOf: (item: Item) => Group,
  send: (items: ReadonlyArray<Item>, group: Group) => Promise<ReadonlyArray<Reply>>,
) => {
  const groups = new Map<Group, Array<number>>()
  items.forEach((item, index) => {
    const group = groupOf(item)
    if (!groups.get(group)?.push(index)) groups.set(group, [index])
  })
  const replies = Array<Reply>(items.length)
  await Promise.all(
    Array.from(groups, async ([group, indices]) => {
      const answered = await send(
        indices.map((index) => items[index]!),
        group,
      )
      indices.forEach((index, position) => (replies[index] = answered[position]!))
    }),
  )
  return replies
}

const sendByHashSlot = <Item, Reply>(items: ReadonlyArray<Item>, batch: Batch<Item, Reply>) =>
  inGroups(
    items,
    (item) => hashSlotOf(batch.keyOf(item)),
    (some) => sendAll(some, batch),
  )

/** A read is safe to repeat, so where one key has moved, its primary's are all read again the way that follows redirects. */
const sendByPrimary = <Item, Reply>({ ownerOf }: Routes, items: ReadonlyArray<Item>, batch: Batch<Item, Reply>) =>
  inGroups(
    items,
    (item) => ownerOf?.(batch.keyOf(item)),
    (some, primary): Promise<ReadonlyArray<Reply | StoreError>> =>
      primary === undefined
        ? sendByHashSlot(some, batch)
        : batch.sendTo!(primary, some).catch((error) =>
            isRefusal(error, ELSEWHERE) ? sendByHashSlot(some, batch) : Array(some.length).fill(toStoreError(error)),
          ),
  )

const sendWave = async <Item, Reply>(routes: Routes, items: ReadonlyArray<Item>, batch: Batch<Item, Reply>) => {
  const { spans } = routes
  if (routes.clustered && batch.sendTo !== undefined) return sendByPrimary(routes, items, batch)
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
