/**
 * A vitest `setupFiles` entry for files that share a process. Each gets its own copy of this repository's modules, with
 * their servers and hooks. Libraries stay loaded, since importing Effect takes longer than many files do.
 *
 * @module
 */
import { afterAll, vi } from "vitest"

afterAll(() => void vi.restoreAllMocks().resetModules())
