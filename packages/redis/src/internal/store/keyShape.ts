import type { Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import { attempt, type Router } from "../client/router.ts"

/** A namespace's `keyShape`, kept under `key`. */
export const makeKeyShape = (router: Router, key: string): Store.Namespace["keyShape"] => ({
  read: Effect.map(
    attempt(() => router.call<string | null>(key, { name: "get", args: [key] })),
    (text) => text ?? undefined,
  ),
  write: (shape, ttlMs) =>
    Effect.asVoid(attempt(() => router.call(key, { name: "set", args: [key, shape, "PX", String(ttlMs)] }))),
})
