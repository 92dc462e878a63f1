/** A span whose end is known, or is infinite. */
export interface Closed {
  readonly began: number
  readonly ended: number
}

/** The first index below `length` at which a test that is false and then true is true, or `length`. */
export const firstIndex = (length: number, test: (index: number) => boolean): number => {
  let [low, high] = [0, length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (test(middle)) high = middle
    else low = middle + 1
  }
  return low
}

/** Items in order of time, for asking what the highest value so far was. */
export class Ratchet<T> {
  private readonly items: ReadonlyArray<T>
  private readonly time: (item: T) => number
  private readonly value: (item: T) => number
  private readonly best: Array<T> = []

  constructor(items: ReadonlyArray<T>, time: (item: T) => number, value: (item: T) => number) {
    this.items = items.toSorted((a, b) => time(a) - time(b))
    this.time = time
    this.value = value
    for (const item of this.items) {
      const last = this.best.at(-1)
      this.best.push(last !== undefined && value(last) > value(item) ? last : item)
    }
  }

  private countBefore(time: number): number {
    return firstIndex(this.items.length, (index) => this.time(this.items[index]!) >= time)
  }

  /** The item with the highest value before `time`. */
  before(time: number): T | undefined {
    return this.best[this.countBefore(time) - 1]
  }

  /** The items before `time` whose value is above `value`, earliest first. */
  *above(value: number, time: number): Generator<T> {
    const end = this.countBefore(time)
    for (let index = firstIndex(end, (index) => this.value(this.best[index]!) > value); index < end; index++) {
      if (this.value(this.items[index]!) > value) yield this.items[index]!
    }
  }
}

/** Spans in order of their beginning, as an implicit tree in which each middle knows the latest end of its range. */
export class Spans<T extends Closed> {
  readonly items: ReadonlyArray<T>
  private readonly latest: Array<number> = []

  constructor(items: ReadonlyArray<T>) {
    this.items = items.toSorted((a, b) => a.began - b.began)
    this.latest = this.items.map((item) => item.ended)
    const build = (low: number, high: number): number => {
      if (low >= high) return -Infinity
      const middle = (low + high) >>> 1
      return (this.latest[middle] = Math.max(this.latest[middle]!, build(low, middle), build(middle + 1, high)))
    }
    build(0, items.length)
  }

  /** Those that share a moment with `from` to `to`, earliest first. */
  during(from: number, to: number): Array<T> {
    const found: Array<T> = []
    const visit = (low: number, high: number) => {
      const middle = (low + high) >>> 1
      if (low >= high || this.latest[middle]! < from) return
      visit(low, middle)
      const item = this.items[middle]!
      if (item.began > to) return
      if (item.ended >= from) found.push(item)
      visit(middle + 1, high)
    }
    visit(0, this.items.length)
    return found
  }
}

/** Groups items under each of their names, and builds a group's index when it is first asked for. */
export const indexBy = <T, Index>(
  items: Iterable<T>,
  namesOf: (item: T) => ReadonlyArray<string>,
  build: (group: ReadonlyArray<T>, name: string) => Index,
): ((name: string) => Index) => {
  const groups = new Map<string, Array<T>>()
  for (const item of items) {
    for (const name of namesOf(item)) (groups.get(name) ?? groups.set(name, []).get(name)!).push(item)
  }
  const built = new Map<string, Index>()
  return (name) => built.get(name) ?? built.set(name, build(groups.get(name) ?? [], name)).get(name)!
}
