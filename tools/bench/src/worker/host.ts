/**
 * The entry of a worker process. It answers its parent's calls with the exports of the module named on its command line.
 *
 * @module
 */

/** A call of one export. */
export interface Request {
  readonly id: number
  readonly name: string
  readonly args: ReadonlyArray<unknown>
}

/** What that call gave or threw. */
export type Response = { readonly id: number } & ({ readonly value: unknown } | { readonly error: string })

const exported: Promise<Record<string, (...args: ReadonlyArray<unknown>) => unknown>> = import(
  `./${process.argv[2]}.js`
)

const answer = async ({ id, name, args }: Request): Promise<Response> => {
  try {
    return { id, value: await (await exported)[name]!(...args) }
  } catch (error) {
    return { id, error: error instanceof Error ? (error.stack ?? error.message) : String(error) }
  }
}

process.on("message", async (request: Request) => process.send!(await answer(request)))
process.on("disconnect", () => process.exit())
