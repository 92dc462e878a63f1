/**
 * The arithmetic of the Bloom filter. It is part of the stored format: every store and every release must agree on it.
 *
 * @module
 */

/** Two unsigned 32-bit hashes of a key. They do not depend on a filter's size, so a writer need not know it. */
export type Fingerprint = readonly [number, number]

/** A filter's size, and how many bits each key sets. `bits` is a multiple of 8, at most `MAX_BITS`. */
export interface Geometry {
  readonly bits: number
  readonly hashes: number
}

/** A filter's contents. Bit 0 is the highest bit of byte 0, as in Redis. */
export interface Bitmap extends Geometry {
  readonly bytes: Uint8Array
}

/** The largest filter: 128 MiB. */
export const MAX_BITS: number = 2 ** 30

const avalanche = (hash: number): number => {
  const a = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35)
  return (b ^ (b >>> 16)) >>> 0
}

/** Hashes a text. Not for secrets. */
export const fingerprint = (text: string): Fingerprint => {
  let a = 0x9e3779b9
  let b = 0x7f4a7c15
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index)
    a = Math.imul(a ^ unit, 0xcc9e2d51)
    a ^= a >>> 15
    b = Math.imul(b ^ unit, 0x1b873593) + a
    b ^= b >>> 13
  }
  return [avalanche(a ^ text.length), avalanche(b)]
}

/** The geometry for `capacity` keys. It has 4% more bits than the optimum, so that the rate is a bound and not a mean. */
export const geometry = (capacity: number, falsePositiveRate: number): Geometry => ({
  bits: Math.max(1024, Math.ceil((-1.04 * capacity * Math.log(falsePositiveRate)) / Math.LN2 ** 2 / 8) * 8),
  hashes: Math.max(1, Math.round(-Math.log2(falsePositiveRate))),
})

/** An empty filter. */
export const empty = ({ bits, hashes }: Geometry): Bitmap => ({ bits, hashes, bytes: new Uint8Array(bits / 8) })

/** The position of a key's bit number `index`. The cubic term keeps the bits apart when the step divides `bits`. */
export const position = (key: Fingerprint, index: number, bits: number): number =>
  (key[0] + index * key[1] + index * index * index) % bits

/** Adds a key in place. */
export const add = (bitmap: Bitmap, key: Fingerprint): void => {
  for (let index = 0; index < bitmap.hashes; index++) {
    const bit = position(key, index, bitmap.bits)
    bitmap.bytes[bit >>> 3]! |= 0x80 >>> (bit & 7)
  }
}

/** False only for a key that was never added. */
export const has = (bitmap: Bitmap, key: Fingerprint): boolean => {
  for (let index = 0; index < bitmap.hashes; index++) {
    const bit = position(key, index, bitmap.bits)
    if ((bitmap.bytes[bit >>> 3]! & (0x80 >>> (bit & 7))) === 0) return false
  }
  return true
}
