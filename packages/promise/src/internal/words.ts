/**
 * The engine's messages name the Effect API. These give their remedies in this one's terms.
 *
 * @module
 */

const lowerFirst = (_: string, first: string, rest: string) => first.toLowerCase() + rest

const REWORDINGS: ReadonlyArray<readonly [RegExp, string | ((...parts: Array<string>) => string)]> = [
  [/a bare Effect\.runPromise ran in one/, "a get with no signal ran in one"],
  [/Run the effect with the lookup's own services.*/, "Pass the load's signal to each get inside it."],
  [/does not fit the value Schema/, "cannot be stored"],
  [/let the key's Schema settle the spelling/, "give every call the key in that spelling"],
  [/Let the lookup call sql\.withTransaction/, "Let the load query the pool itself"],
  [/could not be interrupted/, "has not ended on its signal"],
  [/this one cannot until it ends/, "this one cannot until it ends, or has run for ten such timeouts"],
  [/Run Postgres\.install, or the text of Postgres\.installSql/, "Run the text of installSql"],
  [/([Rr])un Postgres\.install\b/g, "$1un the text of installSql"],
  [/Postgres\.(un)?install(Sql)?\b/g, "$1installSql"],
  [/Postgres\.(layer|changes)|NodePostgres\.track/g, "seawall.postgres"],
  [/the Layer's client/g, "the pool"],
  [/Give it a client of/, "Give it a pool of"],
  [/\b[Tt]he Layer\b/g, "Seawall"],
  [/RedisStore\.layerCluster or layerSentinel/, "store: { nodes } or { sentinels }"],
  [/(RedisStore\.)?layerCluster/g, "store: { nodes }"],
  [/(RedisStore\.)?layerSentinel/g, "store: { sentinels }"],
  [/RedisStore\.layer\b/g, "a URL"],
  [/\b(Redis|Memory)Store:|Tags\.make:/g, "createSeawall:"],
  [/the Effect that gives/, "the function that gives"],
  [/Pipeline\.make:/, "seawall.cache:"],
  [/CacheWriter\.transaction/g, "seawall.transaction"],
  [/or raise loadTimeout\./, "$& If it gets other keys, pass them its signal, which would show a cycle."],
  [/Tags\.add\b/g, "tag"],
  [/Tags\.untracked/g, "untracked"],
  [/\bwith([A-Z])(\w+)/g, lowerFirst],
  [/(?<![\w."])lookup(s|Many)?(?![\w"])/g, "load$1"],
]

/** The name of a cache, which a message begins with, stays as it is. */
export const reword = (message: string): string => {
  const [title = ""] = /^Cache ".*?"(?=[: ])/.exec(message) ?? []
  const rest = message.slice(title.length)
  return title + REWORDINGS.reduce((text, [pattern, by]) => text.replace(pattern, by as string), rest)
}
