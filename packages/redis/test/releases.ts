import { bundle } from "@seawall/servers"
import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { mkdirSync, realpathSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { tempDir } from "./processes.ts"

const root = fileURLToPath(new URL("../../..", import.meta.url))

/** The fixtures are those of 0.2.0, so that today's may use what no release has. */
const FIXTURES = { commit: "f677199", folder: "packages/redis/test/fixtures" }

/** What the releases import. The root's `devDependencies` keep `redis-parser` for 0.2.0 alone. */
const LIBRARIES = ["effect", "ioredis", "cluster-key-slot", "redis-parser"]

const extract = (commit, paths, dir) => {
  const archive = join(dir, "release.tar")
  try {
    execFileSync("git", ["archive", "-o", archive, commit, ...paths], { cwd: root, stdio: "pipe" })
  } catch (cause) {
    throw new Error(`This test needs commit ${commit}. In a shallow clone, run: git fetch --unshallow`, { cause })
  }
  execFileSync("tar", ["-xf", archive], { cwd: dir })
}

/** Takes a release's source from git, and gives the path of each of these fixtures as a program that runs on it. */
export const fixturesOn = (commit, names) =>
  Effect.map(tempDir, (dir) => {
    const sources = ["core", "redis"].flatMap((name) => [`packages/${name}/src`, `packages/${name}/package.json`])
    extract(commit, sources, dir)
    extract(FIXTURES.commit, [FIXTURES.folder], dir)
    mkdirSync(join(dir, "node_modules/@seawall"), { recursive: true })
    const link = (name, target) => symlinkSync(realpathSync(target), join(dir, "node_modules", name))
    for (const name of ["core", "redis"]) link(`@seawall/${name}`, join(dir, "packages", name))
    for (const name of LIBRARIES) link(name, join(root, "node_modules", name))

    for (const name of names) bundle(join(dir, FIXTURES.folder, `${name}.ts`), join(dir, `${name}.mjs`))
    return Object.fromEntries(names.map((name) => [name, join(dir, `${name}.mjs`)]))
  })
