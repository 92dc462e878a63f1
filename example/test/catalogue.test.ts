import { MemoryStore } from "@seawall/core"
import { Effect, Layer, ManagedRuntime, Option, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { afterAll, expect, test } from "vitest"
import * as Catalogue from "../src/catalogue/Catalogue.ts"
import * as Database from "../src/catalogue/Database.ts"
import * as Table from "../src/catalogue/Table.ts"
import * as Joined from "../src/demo/joined.ts"
import * as Naive from "../src/demo/naive.ts"
import * as Watcher from "../src/demo/watcher.ts"

const database = ManagedRuntime.make(Database.layer(Option.none()))
afterAll(() => database.dispose())

const query = (text: string) => database.runPromise(SqlClient.SqlClient.use((sql) => sql.unsafe(text)))
const tables = () => query("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
const using = (layer, f) =>
  database.runPromise(Effect.provide(Catalogue.Catalogue.use(f), Layer.provideMerge(Catalogue.layer, layer)))
const allIds = (catalogue) => Stream.runCollect(catalogue.allIds)
const seed = (products: number) => ({ tenants: ["north"], products })
const idOf = () => Table.Table.useSync(({ id }) => id)

test("a temporary catalogue leaves the tables as it found them", async () => {
  await query("CREATE TABLE products (id integer)")
  const before = await tables()
  expect(await using(Table.layerTemporary(seed(3)), allIds)).toEqual([1, 2, 3])
  expect(await tables()).toEqual(before)
})

test("a table that the example did not make is refused and left alone", async () => {
  await query("CREATE TABLE theirs AS SELECT 7 AS id")
  await expect(using(Table.layer("theirs", seed(3)), allIds)).rejects.toThrow(/theirs that this example did not make/)
  expect(await query("SELECT * FROM theirs")).toEqual([{ id: 7 }])
})

test("a catalogue keeps its rows and its id across restarts, and a new table of that name gets a new id", async () => {
  const first = await using(Table.layer("kept", seed(3)), idOf)
  await using(Table.layer("kept", seed(3)), (catalogue) => catalogue.remove({ tenant: "north", id: 2 }))
  expect(await using(Table.layer("kept", seed(3)), allIds)).toEqual([1, 3])
  expect(await using(Table.layer("kept", seed(3)), idOf)).toBe(first)
  await query("DROP TABLE kept")
  expect(await using(Table.layer("kept", seed(3)), idOf)).not.toBe(first)
})

test("more ids at once than a statement has parameters are all answered", async () => {
  const ids = Array.from({ length: 70_000 }, (_, i) => 70_002 - i)
  const found = await using(Table.layerTemporary({ tenants: ["north", "south"], products: 3 }), (catalogue) =>
    catalogue.findMany(ids),
  )
  expect(found.map((product) => product.id).sort()).toEqual([3, 4, 5, 6])
})

test("the demo's watcher and its joined pages leave no table and no function behind", async () => {
  const objects = () =>
    query(`SELECT relname FROM pg_class WHERE relnamespace::regnamespace::text IN ('public', 'seawall')
      UNION SELECT proname FROM pg_proc WHERE pronamespace::regnamespace::text IN ('public', 'seawall')
      UNION SELECT nspname FROM pg_namespace WHERE nspname = 'seawall' ORDER BY 1`)
  const before = await objects()
  const layer = Layer.merge(Table.layerTemporary(seed(3)), MemoryStore.layer())
  const during = await using(layer, () => Effect.scoped(Effect.andThen(Watcher.start("c"), Effect.promise(objects))))
  const catalogueAlone = await using(layer, () => Effect.promise(objects))
  expect(during.length).toBeGreaterThan(catalogueAlone.length)
  await using(layer, () => Effect.provide(Joined.play, Naive.layerMemory))
  expect(await objects()).toEqual(before)
})

test.each([0, 10_000, 20_001])("allIds yields each of %i ids once, whatever the pages", async (count) => {
  expect(await using(Table.layerTemporary(seed(count)), allIds)).toEqual(Array.from({ length: count }, (_, i) => i + 1))
})
