/**
 * How keys become the texts that a store has, for a tool that knows a cache only by its note of their shape.
 *
 * @module
 */
import * as Schema from "effect/Schema"
import { canonical } from "./internal/codec/key/canonical.ts"
import { alternativesOf } from "./internal/codec/schema/nodes.ts"

export { BARE, CUSTOM, type Form, type Shape } from "./internal/codec/key/keyShape.ts"
export { respell, type Step } from "./internal/codec/key/spelling.ts"

/** The text of a key that is not its own text. One of Effect's collections is told from its native counterpart. */
export const of = (key: unknown): string => canonical(key, alternativesOf(Schema.Unknown.ast))
