/**
 * Installing Seawall as the README says.
 *
 * @module
 */
import { execFile } from "node:child_process"
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { filesMatching, read, root } from "./snippets.ts"

// A user's shell has none of the settings that pnpm passes to a script.
const environment = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^p?npm_/.test(name)))

/** Runs a command as a user's shell would, and gives what it printed. */
export const run = (cwd: string, command: ReadonlyArray<string>, env?: Record<string, string>): Promise<string> =>
  promisify(execFile)(command[0]!, command.slice(1), { cwd, env: { ...environment, ...env } }).then(
    ({ stdout }) => stdout,
    ({ stdout, stderr }) => Promise.reject(new Error(`${command.join(" ")} failed:\n${stdout}${stderr}`)),
  )

/** A repository whose one commit is the working tree, with nothing installed or built. */
export const cleanClone = async (folder: string): Promise<string> => {
  for (const file of filesMatching()) if (existsSync(join(root, file))) cpSync(join(root, file), join(folder, file))
  const author = ["-c", "user.name=Seawall", "-c", "user.email=seawall@localhost", "-c", "commit.gpgsign=false"]
  await run(folder, ["git", "init"])
  await run(folder, ["git", "add", "--all"])
  await run(folder, ["git", ...author, "commit", "--quiet", "--message", "The working tree"])
  return folder
}

/** One way to install the packages. */
export interface Route {
  readonly name: string
  /** The README's commands. */
  readonly script: string
  /** npm installs only a repository's root, which offers the other packages as subpaths of core. */
  readonly subpaths: boolean
}

const names = ["from the tarballs", "from git with pnpm", "from git with npm"]
const section = /^## Install\n(.*?)^## /ms.exec(read("README.md"))![1]!
const scripts = Array.from(section.matchAll(/^```sh\n(.*?)^```/gms), ([, script]) => script!)
if (scripts.length !== names.length) throw new Error(`The README should install ${names.join(", then ")}`)

/** The README's routes. The first makes the tarballs. */
export const routes: ReadonlyArray<Route> = names.map((name, index) => ({
  name,
  script: scripts[index]!,
  subpaths: scripts[index]!.includes('"@seawall/core@git+'),
}))

const versions = (JSON.parse(read("package.json")) as { devDependencies: Record<string, string> }).devDependencies

/** Makes a project that has a compiler and Postgres drivers, and installs Seawall in it. */
export const install = async (route: Route, clone: string, project: string): Promise<void> => {
  const devDependencies = {
    typescript: versions.typescript,
    "@types/node": versions["@types/node"],
    "@effect/sql-pg": versions.effect,
    "@effect/sql-pglite": versions.effect,
  }
  mkdirSync(project)
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module", devDependencies }))
  await run(project, ["sh", "-ec", route.script], { SEAWALL: clone })
}
