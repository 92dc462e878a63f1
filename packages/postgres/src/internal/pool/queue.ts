/** Lets some in at once, and the others in the order of their coming. Effect's semaphore would let a newcomer go first. */
export interface Queue {
  readonly waiting: () => number
  /** Rejects as the pool does when it has no connection in time. */
  readonly enter: () => Promise<void>
  readonly leave: () => void
}

export const makeQueue = (places: number, timeoutMs: number | undefined): Queue => {
  const waiters = new Set<() => void>()
  let free = places
  const wait = (resolve: () => void, reject: (error: Error) => void) => {
    const admit = () => {
      waiters.delete(admit)
      clearTimeout(timer)
      resolve()
    }
    const giveUp = () => {
      waiters.delete(admit)
      reject(new Error("timeout exceeded when trying to connect"))
    }
    const timer = timeoutMs ? setTimeout(giveUp, timeoutMs).unref() : undefined
    waiters.add(admit)
  }
  return {
    waiting: () => waiters.size,
    enter: () => {
      if (free === 0) return new Promise(wait)
      free--
      return Promise.resolve()
    },
    leave: () => {
      const [first] = waiters
      if (first === undefined) free++
      else first()
    },
  }
}
