interface AsyncHooks {
  createHook(callbacks: { init(id: number, type: string): void }): { enable(): void; disable(): void }
}

type Host = { process?: { getBuiltinModule?: (name: string) => AsyncHooks | undefined } }

/** The kinds of async resource that code waits for. Fibers, random bytes and a `console.log` make others. */
const AWAITED = /^(PROMISE|Timeout|Immediate|FSREQ|GETADDRINFO|HTTP|PROCESS|TCP|UDP)/

/**
 * Runs a simulation. If it began work on the real event loop, which gets no turn during a run, `remark` says so in
 * sentences that can follow another. Only a runtime with Node's async hooks shows that.
 */
export const watchingOutside = <A>(run: () => A): { readonly result: A; readonly remark: string } => {
  const types = new Set<string>()
  const hook = (globalThis as Host).process
    ?.getBuiltinModule?.("node:async_hooks")
    ?.createHook({ init: (_, type) => void (AWAITED.test(type) && types.add(type)) })
  hook?.enable()
  try {
    const result = run()
    const what = types.has("PROMISE") ? "a Promise" : "a real timer or real I/O"
    const remark = ` The likely cause is that a strategy or a store used ${what}, which never ends on virtual time. Wait with Effect.sleep, and give the check a stand-in for any service that does I/O.`
    return { result, remark: types.size > 0 ? remark : "" }
  } finally {
    hook?.disable()
  }
}
