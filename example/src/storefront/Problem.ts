import type { CacheErrorReason } from "@seawall/core"
import { Data, Effect, type Schema, SchemaIssue } from "effect"
import { type HttpServerError, HttpServerResponse, ProblemDetails } from "effect/http"
import type { ShopError } from "./Shop.ts"

/** The largest request body, in KiB. */
export const MAX_BODY_KIB = 16

/** A refusal, which the client gets as `application/problem+json`. */
export class Problem extends Data.TaggedError("Problem")<{
  readonly status: number
  readonly detail: string
  readonly errors?: ReadonlyArray<{ readonly field: string; readonly message: string }>
}> {}

/** The response that carries a problem. */
export const toResponse = ({ status, detail, errors }: Problem): HttpServerResponse.HttpServerResponse => {
  const response = ProblemDetails.toResponse({ type: ProblemDetails.blankType, status, detail, errors })
  return status === 503 ? HttpServerResponse.setHeader(response, "retry-after", "1") : response
}

const formatIssue = SchemaIssue.makeFormatterStandardSchemaV1()

/** A 400 that names each bad field. */
export const fromInput = (error: Schema.SchemaError): Problem => {
  const errors = formatIssue(error.issue).issues.map(({ path, message }) => ({
    field: path?.join(".") || "body",
    message,
  }))
  return new Problem({ status: 400, detail: errors.map((e) => `${e.field}: ${e.message}`).join("; "), errors })
}

/** For a request that matches no route, or whose body cannot be read. */
export const fromRequest = ({ reason }: HttpServerError.HttpServerError): Problem => {
  if (reason._tag === "RouteNotFound")
    return new Problem({ status: 404, detail: "No such route. Try GET /north/products." })
  if (reason._tag !== "RequestParseError") return new Problem({ status: 500, detail: "The request failed." })
  return reason.reason === "BodyTooLarge"
    ? new Problem({ status: 413, detail: `The body is over ${MAX_BODY_KIB} KiB.` })
    : new Problem({ status: 400, detail: "body: Expected JSON", errors: [{ field: "body", message: "Expected JSON" }] })
}

const byReason: Record<CacheErrorReason["_tag"], readonly [status: number, detail: string]> = {
  LoadTimeout: [504, "The database took too long."],
  LockTimeout: [504, "The database took too long."],
  CircuitOpen: [503, "The database is failing. Try again soon."],
  Overloaded: [503, "The server is busy. Try again soon."],
  StoreUnavailable: [503, "The cache is out of reach. Try again soon."],
  // Input is checked before it reaches the cache, so these are the server's own faults.
  InvalidKey: [500, "The request failed."],
  InvalidValue: [500, "The request failed."],
}

/** Logs the shop's failure, and tells the client only what it can act on. */
export const fromShop = (error: ShopError): Effect.Effect<never, Problem> => {
  const [status, detail] = error._tag === "CacheError" ? byReason[error.reason._tag] : [500, "The database failed."]
  return Effect.andThen(Effect.logError(error.message), new Problem({ status, detail }))
}
