import { ByteSize, Effect, Layer, Option, Schema } from "effect"
import {
  HttpIncomingMessage,
  HttpRouter,
  type HttpServer,
  HttpServerError,
  HttpServerRequest,
  HttpServerResponse,
} from "effect/http"
import { PrometheusMetrics } from "effect/observability"
import { Natural, type Product, ProductInput, type ProductKey, Slug, text } from "../catalogue/Product.ts"
import * as Problem from "./Problem.ts"
import { Shop, type ShopError } from "./Shop.ts"

// `Number` alone would also take "", "0x10" and "1e3".
const digits = (range: Schema.Codec<number>) =>
  Schema.String.check(Schema.isPattern(/^\d+$/, { expected: "a whole number" })).pipe(
    Schema.decodeTo(Schema.FiniteFromString),
    Schema.decodeTo(range),
  )

const everyError = { errors: "all" } as const

const readPath = <A, Encoded extends Readonly<Record<string, string>>>(params: Schema.Codec<A, Encoded>) =>
  Effect.mapError(HttpRouter.schemaPathParams(params, everyError), Problem.fromInput)

// A real service would take the tenant from the caller's credentials.
const readTenant = readPath(Schema.Struct({ tenant: Slug }))
const readKey = readPath(Schema.Struct({ tenant: Slug, id: digits(Natural) }))
const readCategory = readPath(Schema.Struct({ tenant: Slug, category: Slug }))

const readQuery = HttpServerRequest.schemaSearchParams(
  Schema.Struct({
    category: Schema.optionalKey(Slug),
    search: Schema.optionalKey(text(0)),
    after: Schema.optionalKey(digits(Natural)),
    limit: Schema.optionalKey(digits(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 100 })))),
  }),
  everyError,
).pipe(Effect.mapError(Problem.fromInput))

const readProduct = HttpServerRequest.HttpServerRequest.use((request) => request.json).pipe(
  Effect.provideService(HttpIncomingMessage.MaxBodySize, ByteSize.kibibytes(Problem.MAX_BODY_KIB)),
  Effect.flatMap((body) =>
    Effect.mapError(Schema.decodeUnknownEffect(ProductInput)(body, everyError), Problem.fromInput),
  ),
)

const shop = <A>(call: (shop: Shop["Service"]) => Effect.Effect<A, ShopError>) =>
  Effect.catch(Shop.use(call), Problem.fromShop)

const found = ({ id }: ProductKey, product: Option.Option<Product>) =>
  Effect.fromOption(product, () => new Problem.Problem({ status: 404, detail: `There is no product ${id}.` }))

const list = Effect.gen(function* () {
  const { tenant } = yield* readTenant
  const query = yield* readQuery
  return HttpServerResponse.jsonUnsafe(
    yield* shop((shop) => shop.list({ search: "", after: 0, limit: 20, ...query, tenant })),
  )
})

const read = Effect.gen(function* () {
  const key = yield* readKey
  return HttpServerResponse.jsonUnsafe(yield* found(key, yield* shop((shop) => shop.get(key))))
})

const create = Effect.gen(function* () {
  const { tenant } = yield* readTenant
  const input = yield* readProduct
  const product = yield* shop((shop) => shop.insert(tenant, input))
  return HttpServerResponse.jsonUnsafe(product, {
    status: 201,
    headers: { location: `/${tenant}/products/${product.id}` },
  })
})

const update = Effect.gen(function* () {
  const key = yield* readKey
  const input = yield* readProduct
  return HttpServerResponse.jsonUnsafe(yield* found(key, yield* shop((shop) => shop.update(key, input))))
})

const remove = Effect.gen(function* () {
  const key = yield* readKey
  yield* found(key, yield* shop((shop) => shop.remove(key)))
  return HttpServerResponse.empty()
})

const featured = Effect.gen(function* () {
  const { tenant, category } = yield* readCategory
  return HttpServerResponse.jsonUnsafe({ products: yield* shop((shop) => shop.featured(tenant, category)) })
})

const redraw = Effect.gen(function* () {
  const { tenant } = yield* readTenant
  yield* shop((shop) => shop.redraw(tenant))
  return HttpServerResponse.empty()
})

const routes = Layer.mergeAll(
  HttpRouter.add("GET", "/:tenant/products", list),
  HttpRouter.add("POST", "/:tenant/products", create),
  HttpRouter.add("GET", "/:tenant/products/:id", read),
  HttpRouter.add("PUT", "/:tenant/products/:id", update),
  HttpRouter.add("DELETE", "/:tenant/products/:id", remove),
  HttpRouter.add("GET", "/:tenant/featured/:category", featured),
  HttpRouter.add("DELETE", "/:tenant/featured", redraw),
  PrometheusMetrics.layerHttp(),
)

const problems = HttpRouter.middleware<{ handles: Problem.Problem }>()(
  (handler) =>
    Effect.catch(handler, (error) => {
      if (error instanceof Problem.Problem) return Effect.succeed(Problem.toResponse(error))
      if (HttpServerError.isHttpServerError(error))
        return Effect.succeed(Problem.toResponse(Problem.fromRequest(error)))
      return Effect.fail(error)
    }),
  { global: true },
)

/** Serves the storefront's routes on the `HttpServer`. */
export const layer: Layer.Layer<never, never, Shop | HttpServer.HttpServer> = HttpRouter.serve(
  Layer.provide(routes, problems),
  // The router would answer a long id with a 404 of its own. Node already bounds the URL.
  { disableLogger: true, disableListenLog: true, routerConfig: { maxParamLength: Infinity } },
)
