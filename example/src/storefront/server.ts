import { createServer, ServerResponse } from "node:http"
import { NodeHttpServer } from "@effect/platform-node"
import { Layer } from "effect"
import type { HttpServer, HttpServerError } from "effect/http"
import * as Routes from "./routes.ts"
import type { Shop } from "./Shop.ts"

// `NodeHttpServer` turns `strictContentLength` on, and with it Node 20 refuses every text body of the right length.
class LenientResponse extends ServerResponse {}
Object.defineProperty(LenientResponse.prototype, "strictContentLength", { get: () => false, set: () => {} })

/** The storefront, listening at an address. Port 0 takes any free one. */
export const layer = (address: {
  readonly host: string
  readonly port: number
}): Layer.Layer<HttpServer.HttpServer, HttpServerError.ServeError, Shop> =>
  Layer.provideMerge(
    Routes.layer,
    NodeHttpServer.layerServer(() => createServer({ ServerResponse: LenientResponse }), address),
  )
