import type * as Effect from "effect/Effect"

type Failure = Effect.Effect<unknown, unknown>

/**
 * The errors that the gets inside one call of `lookupMany` were given. Its retries are given the same ones without a load,
 * or each level of nested calls would multiply the retries of the level below.
 */
export class InnerErrors {
  private readonly errors = new Map<string, { readonly failure: Failure; readonly attempt: number }>()
  private attempt = 0

  /** The source is about to be called again. */
  nextAttempt(): void {
    this.attempt++
  }

  note(address: string, failure: Failure): void {
    this.errors.set(address, { failure, attempt: this.attempt })
  }

  /** Gives each error once in an attempt, so a lookup that retries a get by itself causes a load. */
  take(address: string): Failure | undefined {
    const known = this.errors.get(address)
    if (known === undefined || known.attempt === this.attempt) return undefined
    this.note(address, known.failure)
    return known.failure
  }
}
