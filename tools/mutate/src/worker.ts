/**
 * A thread that runs bundles. Effect stays loaded between them, and a bundle that never ends can be stopped.
 *
 * @module
 */
import { parentPort } from "node:worker_threads"
import type * as Bundle from "./search.ts"

export interface Request extends Bundle.Search {
  readonly url: string
}

/** How many scenarios have passed, or the result. */
export type Reply = number | { readonly caught: Bundle.Catch | undefined }

const reply = (message: Reply) => parentPort!.postMessage(message)

parentPort!.on("message", async (request: Request) => {
  const { search } = (await import(request.url)) as typeof Bundle
  reply({ caught: await search(request, reply) })
})
