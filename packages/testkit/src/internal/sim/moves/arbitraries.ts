import fc from "fast-check"

/** A weighted choice that shrinks towards its first alternative. */
export const weighted = <T>(
  ...choices: ReadonlyArray<readonly [weight: number, arbitrary: fc.Arbitrary<T>]>
): fc.Arbitrary<T> =>
  fc.oneof({ withCrossShrink: true }, ...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })))

export const among = <const T>(...choices: ReadonlyArray<readonly [weight: number, value: T]>): fc.Arbitrary<T> =>
  fc.constantFrom(...choices.flatMap(([weight, value]) => Array.from({ length: weight }, () => value)))

export const record = <T>(model: { [Field in keyof T]: fc.Arbitrary<T[Field]> }): fc.Arbitrary<T> =>
  fc.record<T>(model, { noNullPrototype: true }) as fc.Arbitrary<T>

export const between = (min: number, max: number): fc.Arbitrary<number> => fc.integer({ min, max })
export const rarely = <T>(odds: number, arbitrary: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> =>
  weighted<T | undefined>([odds, fc.constant(undefined)], [1, arbitrary])
