import { Effect } from "effect"
import { randomInt } from "node:crypto"
import { createSocket } from "node:dgram"
import { once } from "node:events"
import { createServer } from "node:net"

/** The only address that these servers listen on. */
export const HOST = "127.0.0.1"

/** Holds the UDP port of the same number until this process ends, as a lock that the system itself releases. */
const reserve = async (port: number): Promise<void> => {
  const lock = createSocket("udp4").unref()
  await once(lock.bind(port, HOST), "listening").catch((error) => {
    lock.close()
    throw error
  })
  const probe = createServer()
  await once(probe.listen(port, HOST), "listening")
  await once(probe.close(), "close")
}

/**
 * A loopback port that nothing listens on. No other test is given it while this process lives, and it lies below the
 * ephemeral range, so nothing takes it while its server is down.
 */
export const freePort: Effect.Effect<number> = Effect.callback((resume) => {
  const port = randomInt(10_000, 32_000)
  reserve(port).then(
    () => resume(Effect.succeed(port)),
    (error: NodeJS.ErrnoException) => resume(error.code === "EADDRINUSE" ? freePort : Effect.die(error)),
  )
})
