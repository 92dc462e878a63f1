import { isPlain, mapContainer, setField } from "../schema/containers.ts"

const copyItem = (item: unknown): unknown => (typeof item === "object" && item !== null ? copyObject(item) : item)

const copyObject = (value: object): object => {
  if (Array.isArray(value)) return value.map(copyItem)
  if (isPlain(value)) {
    const copy = { ...value }
    for (const name in copy) {
      const field = copy[name]
      if (typeof field !== "object" || field === null) continue
      if (name === "__proto__") setField(copy, name, copyObject(field))
      else copy[name] = copyObject(field)
    }
    return copy
  }
  if (value instanceof Date) return new Date(value.getTime())
  if (value instanceof Uint8Array) return new Uint8Array(value)
  if (value instanceof URL) return new URL(value.href)
  return mapContainer(value, copyItem)
}

/** A deep copy, which shares its texts with the original. An instance of a class is not copied. */
export const copyOf = <A>(value: A): A => copyItem(value) as A
