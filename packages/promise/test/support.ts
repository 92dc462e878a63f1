import { createSeawall } from "@seawall/promise"
import { until } from "@seawall/servers"
import { Effect } from "effect"
import { onTestFinished } from "vitest"

/** A Seawall that closes with its test, and the lines that it has logged. */
export const open = (options = {}) => {
  const logs = []
  const note = (line) => logs.push(line)
  const logger = { info: note, warn: note, error: note }
  const seawall = createSeawall({ store: "memory", timeout: "10s", logger, ...options })
  onTestFinished(seawall.close)
  const cache = (own) => seawall.cache({ name: "item", version: "1", ttl: "1h", ...own })
  return { seawall, logs, cache }
}

export { shared } from "@seawall/servers/shared"

export const eventually = (what, check) => Effect.runPromise(until(what, check))

export const latch = () => {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return { open, opened }
}

/** A load that has read its value, and waits until it is let go. Later loads do not wait. */
export const held = (read) => {
  const [reached, released] = [latch(), latch()]
  const load = async (...args) => {
    const value = await read(...args)
    reached.open()
    await released.opened
    return value
  }
  return { load, reached: reached.opened, release: released.open }
}

export const errorOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error("It did not fail", { cause: value })),
    (error) => error,
  )

export const range = (count) => Array.from({ length: count }, (_, index) => index + 1)
