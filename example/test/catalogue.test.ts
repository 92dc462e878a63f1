import { Effect, ManagedRuntime, Option, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { afterAll, expect, test } from "vitest"
import * as Catalogue from "../src/catalogue/Catalogue.ts"
import * as Database from "../src/catalogue/Database.ts"

const database = ManagedRuntime.make(Database.layer(Option.none()))
afterAll(() => database.dispose())

const query = (text: string) => database.runPromise(SqlClient.SqlClient.use((sql) => sql.unsafe(text)))
const tables = () => query("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
const using = (layer, f) => database.runPromise(Effect.provide(Catalogue.Catalogue.use(f), layer))
const allIds = (catalogue) => Stream.runCollect(catalogue.allIds)
const idOf = (catalogue) => Effect.succeed(catalogue.id)

test("a temporary catalogue leaves the tables as it found them", async () => {
  await query("CREATE TABLE products (id integer)")
  const before = await tables()
  expect(await using(Catalogue.layerTemporary(3), allIds)).toEqual([1, 2, 3])
  expect(await tables()).toEqual(before)
})

test("a table that the example did not make is refused and left alone", async () => {
  await query("CREATE TABLE theirs AS SELECT 7 AS id")
  await expect(using(Catalogue.layer("theirs", 3), allIds)).rejects.toThrow(/theirs that this example did not make/)
  expect(await query("SELECT * FROM theirs")).toEqual([{ id: 7 }])
})

test("a catalogue keeps its rows and its id across restarts, and a new table of that name gets a new id", async () => {
  const first = await using(Catalogue.layer("kept", 3), idOf)
  await using(Catalogue.layer("kept", 3), (catalogue) => catalogue.remove(2))
  expect(await using(Catalogue.layer("kept", 3), allIds)).toEqual([1, 3])
  expect(await using(Catalogue.layer("kept", 3), idOf)).toBe(first)
  await query("DROP TABLE kept")
  expect(await using(Catalogue.layer("kept", 3), idOf)).not.toBe(first)
})

test("more lookups at once than a statement has parameters are all answered", async () => {
  const ids = Array.from({ length: 70_000 }, (_, i) => i + 1)
  const found = await using(Catalogue.layerTemporary(3), (catalogue) =>
    Effect.forEach(ids, catalogue.findBatched, { concurrency: "unbounded" }),
  )
  expect(found.filter(Option.isSome).map((product) => product.value.id)).toEqual([1, 2, 3])
})

test.each([0, 10_000, 20_001])("allIds yields each of %i ids once, whatever the pages", async (count) => {
  expect(await using(Catalogue.layerTemporary(count), allIds)).toEqual(Array.from({ length: count }, (_, i) => i + 1))
})
