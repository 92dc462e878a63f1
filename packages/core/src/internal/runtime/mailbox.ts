/**
 * Hands messages to `handle` one at a time, in order. One that is posted while another is being handled waits for that
 * to return, so a chain of any length takes no more stack than one link. `handle` must not throw.
 */
export const makeMailbox = <To, Message>(
  handle: (to: To, message: Message) => void,
): ((to: To, message: Message) => void) => {
  let waiting: Array<readonly [To, Message]> | undefined
  let busy = false
  return (to, message) => {
    if (busy) return void (waiting ??= []).push([to, message])
    busy = true
    try {
      handle(to, message)
      while (waiting !== undefined) {
        const round = waiting
        waiting = undefined
        for (const next of round) handle(next[0], next[1])
      }
    } finally {
      busy = false
    }
  }
}
