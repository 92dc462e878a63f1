/** The other end of a connection, as its watchdog knows it. */
export interface Peer {
  /** A number that changes whenever the peer says anything. */
  readonly progress: () => number
  /** How long a silence is too long, or `undefined` while no answer is due. */
  readonly patienceMs: () => number | undefined
  /** Called with the watchdog's `now` while an answer is due. */
  readonly onTick: (now: number) => void
  readonly onSilence: (ms: number) => void
}

export interface Watchdog {
  /** An answer is due from now on, and none was before. */
  readonly expect: () => void
  /** The milliseconds for which answers have been due while the event loop turned. */
  readonly now: () => number
  readonly stop: () => void
}

/**
 * Notices a silent peer. A call's age would not do: a long reply or a deep pipeline is slow and healthy. Time counts
 * only while the event loop turns, as a blocked loop neither sends nor hears.
 */
export const makeWatchdog = (timeoutMs: number, peer: Peer): Watchdog => {
  const tickMs = Math.min(Math.max(timeoutMs / 25, 1), 100)
  let timer: NodeJS.Timeout | undefined
  let progress = 0
  let silentMs = 0
  let lastTick = 0
  let waitedMs = 0

  const stop = () => {
    clearInterval(timer)
    timer = undefined
  }

  const tick = () => {
    const patienceMs = peer.patienceMs()
    if (patienceMs === undefined) return stop()
    const now = performance.now()
    const turnedMs = Math.min(now - lastTick, 4 * tickMs)
    waitedMs += turnedMs
    silentMs = peer.progress() === progress ? silentMs + turnedMs : 0
    progress = peer.progress()
    lastTick = now
    if (silentMs < patienceMs) return peer.onTick(waitedMs)
    // Timers run before sockets are polled, so an answer that has already arrived gets one more turn.
    setImmediate(() => {
      if (timer !== undefined && peer.progress() === progress) peer.onSilence(patienceMs)
    })
  }

  return {
    stop,
    now: () => waitedMs,
    expect: () => {
      progress = peer.progress()
      silentMs = 0
      lastTick = performance.now()
      timer ??= setInterval(tick, tickMs)
    },
  }
}
