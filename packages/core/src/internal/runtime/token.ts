// Not from Effect's Random, which may be seeded alike in every process.
let nonce: string | undefined
let count = 0

/** A short text that no other call gives, in this process or another. */
export const newToken = (): string => {
  nonce ??= crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36)
  return `${nonce}-${(count++).toString(36)}`
}
