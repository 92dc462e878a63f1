import type { Socket } from "node:net"

const TICK_MS = 5
const PACKET_BYTES = 1_500

/** One direction of a link that several connections share. */
export interface Wire {
  readonly carry: (to: Socket, chunk: Buffer) => void
  readonly limit: (bitsPerSecond: number) => void
}

/** Without a limit it passes everything at once. With one, connections take turns a packet at a time. */
export const makeWire = (): Wire => {
  const queues = new Map<Socket, Array<Buffer>>()
  let bytesPerMs = Infinity

  const pump = (since: number) => {
    const now = performance.now()
    let room = (now - since) * bytesPerMs
    // A Map's iterator also visits what is put back at its end.
    for (const [to, queue] of queues) {
      if (room <= 0) break
      queues.delete(to)
      if (to.destroyed) continue
      const packet = queue[0]!.subarray(0, PACKET_BYTES)
      if (packet.length === queue[0]!.length) queue.shift()
      else queue[0] = queue[0]!.subarray(PACKET_BYTES)
      to.write(packet)
      room -= packet.length
      if (queue.length > 0) queues.set(to, queue)
    }
    if (queues.size > 0) setTimeout(pump, TICK_MS, now - Math.min(room, 0) / bytesPerMs)
  }

  return {
    limit: (bitsPerSecond) => void (bytesPerMs = bitsPerSecond / 8_000),
    carry: (to, chunk) => {
      if (queues.size === 0 && bytesPerMs === Infinity) return void to.write(chunk)
      if (queues.size === 0) setTimeout(pump, TICK_MS, performance.now())
      if (!queues.get(to)?.push(chunk)) queues.set(to, [chunk])
    },
  }
}
