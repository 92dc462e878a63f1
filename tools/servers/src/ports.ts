import { Effect } from "effect"
import { randomInt } from "node:crypto"
import { createServer } from "node:net"

/** The only address that these servers listen on. */
export const HOST = "127.0.0.1"

/**
 * A loopback port that nothing listens on. It lies below the ephemeral range, so that no outgoing connection takes it
 * while its server is down.
 */
export const freePort: Effect.Effect<number> = Effect.callback((resume) => {
  const port = randomInt(10_000, 32_000)
  const probe = createServer()
  probe.once("error", (error: NodeJS.ErrnoException) =>
    resume(error.code === "EADDRINUSE" ? freePort : Effect.die(error)),
  )
  probe.listen(port, HOST, () => probe.close(() => resume(Effect.succeed(port))))
})
