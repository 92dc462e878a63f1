class Link<T> {
  item: T | undefined
  previous: Link<T> = this
  next: Link<T> = this

  constructor(item: T | undefined) {
    this.item = item
  }
}

/**
 * The items that are present just now, where each stays for a moment. A `Set` that has reached V8's old generation leaves
 * a table there every few changes, and each keeps its items, and all that they hold, alive until the next major collection.
 */
export class Roll<T> {
  private readonly head = new Link<T>(undefined)

  /** Gives the function that takes the item out again. */
  add(item: T): () => void {
    const link = new Link(item)
    link.next = this.head
    link.previous = this.head.previous
    link.previous.next = this.head.previous = link
    return () => {
      link.previous.next = link.next
      link.next.previous = link.previous
      link.previous = link.next = link
      link.item = undefined
    }
  }

  get oldest(): T | undefined {
    return this.head.next.item
  }

  /** The items in the order in which they came, up to the first that fails the test. */
  oldestWhile(test: (item: T) => boolean): Array<T> {
    const items: Array<T> = []
    for (let link = this.head.next; link !== this.head && test(link.item!); link = link.next) items.push(link.item!)
    return items
  }
}
