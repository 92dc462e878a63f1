/**
 * Draws statements, aimed at the places where a condition must not be pushed. A result depends on no plan: each LIMIT has a
 * total order, and no column with several spellings comes out.
 */
import { Effect, Random } from "effect"
import { RELATIONS, ROLES, TABLES, TYPES, VALUES } from "./world.ts"

export const drawing = (seed) =>
  Effect.map(Random.withSeed(Effect.service(Random.Random), seed), (random) => {
    const between = (low, high) => low + Math.floor(random.nextDoubleUnsafe() * (high - low + 1))
    const weighted = (choices) => {
      let left = random.nextDoubleUnsafe() * choices.reduce((sum, [weight]) => sum + weight, 0)
      return choices.find(([weight]) => (left -= weight) < 0)[1]()
    }
    return {
      between,
      weighted,
      chance: (share) => random.nextDoubleUnsafe() < share,
      pick: (choices) => choices[between(0, choices.length - 1)],
    }
  })

const ALL = Object.keys(TYPES)
/** These are favoured, so that conditions meet in the same columns. */
const COMMON = ["t", "t", "k", "k", "id", "id", ...ALL]
const ALIASES = ["x", "y", "a", "b", "c", "z"]

/**
 * An item is `{ alias, names, odd }`, where `odd` says that it has the columns with several spellings. `levels` are the lists
 * of items in view, from the innermost out.
 */
export const drawStatement = (draw) => {
  const { between, chance, pick, weighted } = draw
  const params = []
  const tables = new Set()
  let secured = false

  const some = (most, make) => Array.from({ length: between(1, most) }, make)
  const param = (value) => `$${params.push(value)}`
  const given = (text) => (chance(0.5) ? param(text) : `'${text}'`)

  const spelled = (type) => {
    const value = pick(VALUES[type])
    if (type === "int") return pick([`${value}`, `00${value}`, ` +${value} `])
    return type === "uuid" ? pick([value, value.toUpperCase(), `{${value}}`, value.replaceAll("-", "")]) : value
  }
  const constant = (type) => {
    const number = pick(VALUES.int)
    const [forInt, forText] = [Number(type === "int"), Number(type === "text")]
    return weighted([
      [8, () => given(spelled(type))],
      [2, () => `${given(spelled(type))}::${type}`],
      [1, () => `${given(spelled(type))}::text::${type}`],
      [10 * forInt, () => pick([() => `${number}`, () => param(number), () => param(BigInt(number))])()],
      [
        forInt,
        () =>
          pick([`${number}.0`, `${number}.4::int`, `${number - 1} + 1`, `(SELECT ${number})`, `nullif(${number}, 0)`]),
      ],
      [2 * forText, () => `${given(pick(["ab", "a ", "01"]))}::varchar(1)`],
      [forText, () => `${given(pick(["a", "a "]))}::bpchar`],
      [2 * forText, () => `${given(pick(["a", "A"]))} COLLATE caseless`],
      [2 * forText, () => `${given(pick(["01", "001"]))}::int::text`],
    ])
  }

  /** A column of these items, without its alias where that can only mean the same. */
  const column = (items, levels, type) => {
    const fitting = COMMON.filter((name) => (type ?? TYPES[name]) === TYPES[name])
    const [item, name] =
      pick(items.flatMap((item) => fitting.flatMap((name) => (item.names.includes(name) ? [[item, name]] : [])))) ?? []
    if (item === undefined) return { text: `'${pick(VALUES[type ?? "int"])}'::${type ?? "int"}`, type: type ?? "int" }
    const owners = levels
      .map((level) => level.filter(({ names }) => names.includes(name)))
      .find(({ length }) => length > 0)
    const isClear = owners?.length === 1 && owners[0] === item
    const isHidden = levels.flat().find(({ alias }) => alias === item.alias) !== item
    return {
      text: isClear && (isHidden || item.bare || chance(0.4)) ? name : `${item.alias}.${name}`,
      type: TYPES[name],
      name,
    }
  }

  const pin = (items, levels) => {
    const { text, type } = column(items, levels)
    const other = column(items, levels)
    const odd = items.find((item) => item.odd)?.alias
    const pair = () => `(${constant(type)}, ${constant(other.type)})`
    return weighted([
      [16, () => (chance(0.8) ? `${text} = ${constant(type)}` : `${constant(type)} = ${text}`)],
      [4, () => `${text} IN (${some(3, () => constant(type))})`],
      [
        type === "mood" ? 0 : 2,
        () =>
          `${text} = ANY (${param([...some(2, () => spelled(type)), ...(chance(0.2) ? [null] : [])])}${pick(["", `::${type}[]`])})`,
      ],
      [1, () => `${text} = ANY (ARRAY[${some(2, () => given(spelled(type)))}]::${type}[])`],
      [1, () => `(${text}, ${other.text}) ${chance(0.5) ? `= ${pair()}` : `IN (${pair()}, ${pair()})`}`],
      [1, () => `${text}::text = ${given(`${pick(VALUES[type])}`)}`],
      [odd ? 1 : 0, () => ((name) => `${odd}.${name} = ${given(pick(VALUES[name]))}`)(pick(["n", "ci", "pad", "day"]))],
    ])
  }

  const link = (items, others, levels) => {
    const { text, type } = column(items, levels, chance(0.6) ? "int" : undefined)
    const [mine, theirs] = [items, others].map((side) => side.find((item) => item.odd)?.alias)
    if (mine && theirs && chance(0.1))
      return pick([`${mine}.s = ${theirs}.pad`, `${mine}.s = ${theirs}.ci`, `${mine}.t = ${theirs}.n`])
    return `${text} = ${column(others, levels, type).text}`
  }

  const condition = (items, levels, ctes, depth) => {
    const { text, type, name = "t" } = column(items, levels)
    const sub = (options) => query(depth - 1, levels, ctes, { names: [name], ...options })
    const nested = depth > 0 ? 1 : 0
    return weighted([
      [12, () => pin(items, levels)],
      [3, () => `(${pin(items, levels)} OR ${condition(chance(0.5) ? items : levels[0], levels, ctes, depth)})`],
      [1, () => `(${pin(items, levels)} AND ${pin(items, levels)} OR ${pin(items, levels)})`],
      [1, () => pick([(test) => `NOT (${test})`, (test) => `(${test}) IS NOT TRUE`])(pin(items, levels))],
      [2, () => `${text} ${pick(["<>", ">", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"])} ${constant(type)}`],
      [1, () => `${text} NOT IN (${constant(type)})`],
      [0.5, () => `${text} = ALL (ARRAY[]::${type}[])`],
      [1, () => `(${text} = ${constant(type)} OR ${text} IS NULL)`],
      [1, () => `coalesce(${text}, ${given(spelled(type))}) = ${constant(type)}`],
      [1, () => link(items, levels.flat(), levels)],
      [4 * nested, () => `${pick(["", "", "NOT "])}EXISTS (${sub({ exists: true })})`],
      [4 * nested, () => `${text} ${pick(["IN", "IN", "NOT IN", "= ALL", "> ANY"])} (${sub({ loose: chance(0.5) })})`],
      [nested, () => `${text} = (${sub({ single: true })})`],
    ])
  }

  const item = (depth, levels, beside, ctes, mayBeLateral) => {
    const alias = pick(ALIASES.filter((alias) => !beside.some((other) => other.alias === alias)))
    const names = [...new Set(["t", "k", ...some(2, () => pick(COMMON))])].slice(between(0, 1))
    const relation = (name) => {
      if (name in ctes) return { alias, names: ctes[name], text: `${name} ${alias}`, isDerived: true }
      for (const table of RELATIONS[name]) tables.add(table)
      secured ||= RELATIONS[name].includes("r")
      if (chance(0.1)) return { alias, names: ALL, text: `${name} ${alias} (id, k, t)` }
      return { alias, names: ALL, odd: TABLES.includes(name), text: `${chance(0.1) ? "public." : ""}${name} ${alias}` }
    }
    const fresh = ["a", "b", "c"].filter((table) => !tables.has(table))
    const subquery = (lateral) => {
      const text = query(depth - 1, lateral ? [beside, ...levels] : levels, ctes, { names, loose: !lateral })
      return {
        alias,
        names,
        isDerived: true,
        isLinked: lateral,
        text: `${lateral ? "LATERAL " : ""}(${text}) ${alias}`,
      }
    }
    return weighted([
      [12, () => relation(pick(fresh.length > 0 && chance(0.85) ? fresh : ["a", "b", "c"]))],
      [3, () => relation(pick(Object.keys(RELATIONS).slice(3)))],
      [Object.keys(ctes).length > 0 ? 20 : 0, () => relation(pick(Object.keys(ctes)))],
      [depth > 0 ? 9 : 0, () => subquery(false)],
      [depth > 0 && mayBeLateral ? 5 : 0, () => subquery(true)],
      [
        0.4,
        () => ({ alias, names: ["t"], text: `unnest(${param(some(2, () => spelled("int")))}::int[]) ${alias} (t)` }),
      ],
      [
        0.4,
        () => ({ alias, names: ["t", "k"], text: `(VALUES (1, ${constant("int")}::int), (2, 4)) ${alias} (t, k)` }),
      ],
      // The analysis does not know the name of this column.
      [
        levels.length > 0 ? 1.5 : 0,
        () => ({ alias, names: ["k"], bare: true, text: `(SELECT (SELECT ${between(1, 4)} AS k)) ${alias}` }),
      ],
    ])
  }

  const from = (depth, levels, ctes) => {
    const items = [item(depth, levels, [], ctes, false)]
    let text = items[0].text
    const links = []
    for (let more = pick(depth > 0 ? [0, 0, 1, 1, 1, 2] : [0, 0, 0, 1]); more > 0; more--) {
      const kind = pick(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"])
      const next = item(depth, levels, items, ctes, !/RIGHT|FULL/.test(kind))
      const before = [...items]
      items.push(next)
      const inView = [items, ...levels]
      const common = pick(next.names.filter((name) => before[0].names.includes(name)))
      if (kind === "CROSS JOIN") {
        text += ` CROSS JOIN ${next.text}`
        links.push(() => link([next], before, inView))
      } else if (before.length === 1 && more === 1 && common && chance(0.25)) {
        text += ` ${kind} ${next.text} USING (${common}) AS j`
        items.push({ alias: "j", names: [common] })
      } else {
        // A FULL JOIN needs an equality between its sides.
        const isFull = kind === "FULL JOIN"
        const on = [next.isLinked ? "true" : link([next], before, isFull ? [items] : inView)]
        if (chance(0.4)) on.push(condition([pick(items)], inView, ctes, isFull ? 0 : depth - 1))
        text += ` ${kind} ${next.text} ON ${on.join(" AND ")}`
      }
    }
    return { text, items, links: links.map((make) => make()) }
  }

  /** `loose` leaves it to the query around to pin the rows. */
  const plainQuery = (depth, outer, ctes, { names, loose, single, exists }) => {
    const { text, items, links } = from(depth, outer, ctes)
    const levels = [items, ...outer]
    const where = [...links]
    const isCorrelated = outer.flat().length > 0 && chance(loose ? 0.2 : 0.8)
    if (isCorrelated) where.push(link([items[0]], outer.flat(), levels))
    if (isCorrelated && chance(0.25)) where.push(pin(outer.flat(), levels))
    if (chance(loose || isCorrelated ? 0.2 : 0.95)) where.push(condition([pick(items)], levels, ctes, depth))
    if (chance(0.15)) where.push(condition(items, levels, ctes, depth))
    const rest = `FROM ${text}${where.length > 0 ? ` WHERE ${where.join(" AND ")}` : ""}`

    const cells = names.map((name) => {
      const own = items.filter((item) => item.names.includes(name))
      if (own.length > 0 && chance(0.7)) return `${pick(own).alias}.${name}`
      return column(outer.flat().length > 0 && chance(0.3) ? outer.flat() : items, levels, TYPES[name]).text
    })
    const list = (values) => values.map((value, index) => `${value} AS ${names[index]}`).join(", ")
    const places = names.map((_, index) => index + 1).join()
    const last = names.length - 1
    const isNumber = TYPES[names[last]] === "int"
    const ending = (value) => list([...cells.slice(0, last), value])
    const any = column(items, [], "int").text
    if (single) return `SELECT ${list(cells)} ${rest} ORDER BY 1 LIMIT 1`
    if (exists) return `SELECT ${pick(["1", "1", "*", "count(*)"])} ${rest}`
    const mixing = loose ? 3 : 1
    return weighted([
      [14, () => `SELECT ${list(cells)} ${rest}`],
      [1, () => `SELECT DISTINCT ${list(cells)} ${rest}`],
      [
        mixing,
        () =>
          `SELECT ${list(cells)} ${rest} ORDER BY ${any}, ${places} ${pick(["LIMIT 2", "FETCH FIRST 3 ROWS ONLY"])}`,
      ],
      [mixing / 2, () => `SELECT ${list(cells)} ${rest} ORDER BY ${any}, ${places} OFFSET 2`],
      [mixing, () => `SELECT DISTINCT ON (${any}) ${list(cells)} ${rest} ORDER BY ${any}, ${places}`],
      [
        isNumber ? 2 * mixing : 0,
        () => `SELECT ${ending(`${pick([`sum(${any}) OVER ()`, `rank() OVER (ORDER BY ${any})`])}::int`)} ${rest}`,
      ],
      [
        isNumber && last > 0 ? 3 : 0,
        () => {
          const keys = cells.slice(0, last).join()
          return `SELECT ${ending(`sum(${any})::int`)} ${rest} GROUP BY ${pick([keys, `ROLLUP (${keys})`, `GROUPING SETS ((${keys}), ())`])}`
        },
      ],
      [isNumber && last > 0 ? 1 : 0, () => `SELECT ${ending(`coalesce(${cells[last]}, 1)`)} ${rest}`],
      [
        isNumber && depth > 0 ? 3 : 0,
        () => `SELECT ${ending(`(${query(depth - 1, levels, ctes, { names: ["v"], single: true })})`)} ${rest}`,
      ],
    ])
  }

  const query = (depth, outer, ctes, options) => {
    const next = (more = ctes) => plainQuery(depth, outer, more, options)
    if (options.single || options.exists) return next()
    // A CTE may take the name of a table, which it then hides from all but itself.
    const name = pick(["q", "q", "a", "b"])
    const names = ["id", "t", "k"]
    const recursive = () => {
      const table = pick(["a", "b", "c"])
      tables.add(table)
      const step = `SELECT n.id, n.t::int, n.k::int FROM public.${table} n`
      return `WITH RECURSIVE q AS (${step} WHERE n.id = ${between(1, 4)} UNION ${step} JOIN q ON n.id = q.k) ${next({ ...ctes, q: names })}`
    }
    return weighted([
      [14, next],
      [
        2,
        () =>
          `(${plainQuery(0, outer, ctes, options)}) ${pick(["UNION", "UNION ALL", "UNION ALL", "EXCEPT", "INTERSECT"])} (${plainQuery(0, outer, ctes, options)})`,
      ],
      [
        depth > 0 ? 2 : 0,
        () =>
          `WITH ${name} AS ${pick(["", "MATERIALIZED "])}(${query(depth - 1, outer, ctes, { names, loose: true })}) ${next({ ...ctes, [name]: names })}`,
      ],
      [depth > 0 ? 0.5 : 0, recursive],
    ])
  }

  /** A small statement with one tempting condition. In a large one, another mention of the table often hides a mistake. */
  const trap = () => {
    const [first, second, third] = pick(["abc", "acb", "bac", "bca", "cab", "cba"])
    const [key, other] = pick([
      ["t", "k"],
      ["k", "t"],
      ["big", "t"],
      ["id", "k"],
    ])
    const pinned = (name) =>
      chance(0.5) ? `${name} = ${constant("int")}` : `${name} IN (${constant("int")}, ${constant("int")})`
    const around = (inner) =>
      pick([
        () => `SELECT * FROM (${inner}) x WHERE ${pinned(key)}`,
        () => `WITH q AS (${inner}) SELECT * FROM q WHERE ${pinned(`q.${key}`)}`,
        () => `SELECT x.* FROM ${two()} y JOIN (${inner}) x ON x.${key} = y.k WHERE ${pinned("y.id")}`,
      ])()
    const one = () => (tables.add(first), first)
    const two = () => (tables.add(second), second)
    const three = () => (tables.add(third), third)
    const list = `${key}, ${other}, v`
    const order = `ORDER BY v, ${other}, id`
    const within = (test) =>
      `SELECT ${list} FROM ${one()} x WHERE ${chance(0.5) ? `${pinned(`x.${other}`)} AND ` : ""}${test}`
    const alone = (test) => `SELECT ${list} FROM ${one()} WHERE ${test}`
    return pick([
      () => around(`SELECT ${list} FROM ${one()} ${order} LIMIT 3`),
      () => around(`SELECT ${list} FROM ${one()} ${order} OFFSET 3`),
      () => around(`SELECT DISTINCT ON (e) ${list} FROM ${one()} ORDER BY e, v, id`),
      () =>
        around(
          `SELECT ${list}, ${pick(["sum(v) OVER (PARTITION BY e)", `row_number() OVER (${order})`])} FROM ${one()}`,
        ),
      () => around(`SELECT ${key}, sum(v) FROM ${one()} GROUP BY CUBE (${key}, ${other})`),
      () =>
        around(
          `SELECT ${list} FROM ${one()} ${pick(["UNION", "UNION ALL", "EXCEPT"])} SELECT ${other}, ${key}, v FROM ${two()}`,
        ),
      () =>
        around(
          `SELECT ${key}, x.v, y.v AS w FROM ${one()} x ${pick(["LEFT", "RIGHT", "RIGHT", "FULL"])} JOIN (SELECT ${list} FROM ${two()} WHERE ${pinned(other)}) y USING (${key})`,
        ),
      () =>
        `SELECT z.id, z.v FROM (SELECT t FROM ${one()} WHERE ${pinned("id")}) x RIGHT JOIN ${three()} y USING (t) JOIN ${two()} z USING (t)`,
      () =>
        `SELECT x.v, y.v FROM ${one()} x ${pick(["LEFT", "RIGHT", "FULL"])} JOIN ${two()} y ON x.k = y.t AND ${pinned("x.id")} AND ${pinned("y.id")}`,
      () =>
        `WITH RECURSIVE walk AS (SELECT id, v FROM ${one()} WHERE ${pinned("id")} UNION SELECT n.id, n.v FROM ${two()} n JOIN walk ON n.id = walk.v) SELECT * FROM walk WHERE id = ${constant("int")}`,
      () =>
        `WITH ${one()} AS (SELECT ${list} FROM ${first} WHERE ${pinned(key)}) SELECT x.v, y.v FROM ${first} x, ${two()} y WHERE ${pinned("y.id")}`,
      () => within(`EXISTS (SELECT FROM ${two()} x WHERE ${pinned(`x.${key}`)})`),
      () => within(`EXISTS (SELECT FROM (SELECT (SELECT ${between(1, 2)} AS ${key})) y WHERE ${key} IN (1, 2))`),
      () => within(`EXISTS (SELECT count(*) FROM ${two()} y WHERE y.id = 1 AND ${pinned(`x.${key}`)})`),
      () =>
        within(`${key} ${pick(["= ALL", "= ALL", "NOT IN"])} (SELECT k FROM ${two()} WHERE ${pinned("id")} AND v > 2)`),
      () =>
        within(
          `${key} IN (SELECT k FROM ${one()} WHERE id = ${constant("int")} UNION SELECT t FROM ${two()} WHERE ${pinned("id")})`,
        ),
      () =>
        alone(
          `${pick(["s", "w"])} = ${pick([() => `${given("ab")}::varchar(1)`, () => `${given("A")} COLLATE caseless`, () => `${given("01")}::int::text`])()}`,
        ),
      () => alone(`u = ${constant("uuid")}`),
      () => ((shared) => alone(`(pad = ${shared} OR true) AND s = ${shared}`))(param("a")),
    ])()
  }

  const names = [...new Set([...some(2, () => pick(COMMON)), "k", "t", "v"])]
  const text = chance(0.5) ? trap() : query(pick([0, 1, 1, 1, 1, 2]), [], {}, { names })
  const settings = secured ? { role: pick(["none", "auditor", ...ROLES]), "app.tenant": spelled("int") } : undefined
  return { text, params, settings, tables }
}
