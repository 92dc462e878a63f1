/**
 * V8 flags for a process that lives for seconds. Node 20 optimises so eagerly that its compiler takes a third of such a
 * process's CPU, so only far hotter code is given to it. Later versions have a cheaper compiler in between, and no such flag.
 */
export const SPARING_JIT: ReadonlyArray<string> = process.versions.v8.startsWith("11.")
  ? ["--interrupt-budget=1500000"]
  : []
