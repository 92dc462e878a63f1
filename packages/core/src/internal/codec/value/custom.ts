import type * as SchemaAST from "effect/SchemaAST"

/** Throws the cache's `InvalidKey` or `InvalidValue`. `why` may be logged, so it must not quote the key or the value. */
export type Refuse = (why: string) => never

/** How keys that have no Schema become texts. */
export interface KeyFormat<K> {
  /** The same text for equal keys, in every process. A number's must be its digits. */
  readonly textOf: (key: K, refuse: Refuse) => string
  /** A copy of a key that has a text, which its caller cannot change. */
  readonly copy: (key: K) => K
}

/** How values that have no Schema are stored. */
export interface ValueFormat<A> {
  /** Gives JSON on one line. */
  readonly stringify: (value: A, refuse: Refuse) => string
  /** Gives a new value each time. If it throws for a stored entry, that is a miss. */
  readonly parse: (json: string) => A
}

export const keyFormats: WeakMap<SchemaAST.AST, KeyFormat<unknown>> = new WeakMap()
export const valueFormats: WeakMap<SchemaAST.AST, ValueFormat<unknown>> = new WeakMap()
