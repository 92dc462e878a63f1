import { ownText } from "../../ownText.ts"

const MAX_KEYS = 10_000

/** Slots whose stamps a read has just found gone. The claim that follows passes over them, which saves two round trips. */
export class Voided {
  private headers = new Map<string, string>()

  readonly note = (id: string, header: string): void => {
    if (this.headers.size >= MAX_KEYS) this.headers = new Map()
    this.headers.set(ownText(id), ownText(header))
  }

  take(id: string): string | undefined {
    if (this.headers.size === 0) return undefined
    const header = this.headers.get(id)
    this.headers.delete(id)
    return header
  }
}
