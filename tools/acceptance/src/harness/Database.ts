import { Data, Effect, Latch } from "effect"

/** The database refused a query. */
export class DatabaseDown extends Data.TaggedError("DatabaseDown") {}

/** One lookup, as the database saw it. */
export interface Query {
  readonly key: string
  /** What it read, at its very start. `undefined` for a missing row. */
  readonly revision: number | undefined
}

/** A place where work stops until it is let through. */
export class Gate {
  private readonly arrival = Latch.makeUnsafe()
  private readonly barrier = Latch.makeUnsafe()
  /** Says that the gate is reached, and waits for it to open. */
  readonly pass: Effect.Effect<void> = Effect.andThen(this.arrival.open, this.barrier.await)
  readonly reached: Effect.Effect<void> = this.arrival.await
  readonly open: Effect.Effect<void> = Effect.asVoid(this.barrier.open)
}

/** The source of truth, kept outside the workers. A row is its revision, which each update raises by one. */
export class Database {
  readonly rows: Map<string, number>
  /** How many lookups have begun. */
  queries = 0
  running = 0
  mostAtOnce = 0
  /** Runs between a lookup's read and its answer: the place for latency and failure. */
  whileQuerying: (query: Query) => Effect.Effect<void, DatabaseDown> = () => Effect.void
  /** Runs before an update's COMMIT. */
  beforeCommit: Effect.Effect<void> = Effect.void
  /** Runs between an update's COMMIT and its answer. */
  afterCommit: Effect.Effect<void> = Effect.void
  private nextGate: Gate | undefined

  /** Starts with these keys, each at revision 1. */
  constructor(keys: Iterable<string> = []) {
    this.rows = new Map(Array.from(keys, (key) => [key, 1]))
  }

  /** Makes the next lookup read its row and then wait. */
  holdNextQuery(): Gate {
    this.nextGate = new Gate()
    return this.nextGate
  }

  /** Looks a row up. */
  find(key: string): Effect.Effect<number | undefined, DatabaseDown> {
    return Effect.suspend(() => {
      const query = { key, revision: this.rows.get(key) }
      const held = this.nextGate?.pass ?? Effect.void
      this.nextGate = undefined
      this.queries++
      this.mostAtOnce = Math.max(this.mostAtOnce, ++this.running)
      return held.pipe(
        Effect.andThen(this.whileQuerying(query)),
        Effect.as(query.revision),
        Effect.ensuring(Effect.sync(() => this.running--)),
      )
    })
  }

  /** Inserts or updates a row, and gives its new revision. */
  update(key: string): Effect.Effect<number> {
    return Effect.flatMap(
      Effect.suspend(() => this.beforeCommit),
      () => {
        const revision = (this.rows.get(key) ?? 0) + 1
        this.rows.set(key, revision)
        return Effect.as(this.afterCommit, revision)
      },
    )
  }
}
