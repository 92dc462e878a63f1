import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

/** The checkout's top folder. */
export const root: string = fileURLToPath(new URL("../../..", import.meta.url))

/** The packages that users install. */
export const published: ReadonlyArray<string> = ["core", "redis", "testkit", "postgres", "promise"]

/** A TypeScript block of a page or a JSDoc comment. */
export interface Snippet {
  readonly file: string
  readonly line: number
  readonly code: string
  /** What it prints, when a `text` block follows it directly. */
  readonly output: string | undefined
}

/** The project's files that match some git pathspecs, relative to `root`. */
export const filesMatching = (...patterns: ReadonlyArray<string>): Array<string> =>
  execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard", ...patterns], { cwd: root })
    .toString()
    .split("\n")
    .filter(Boolean)

/** A project file's text. */
export const read = (file: string): string => readFileSync(join(root, file), "utf8")

/** The TypeScript blocks of a Markdown page, or of a source file's comments. */
export const snippetsOf = (file: string, source: string = read(file)): Array<Snippet> => {
  const text = file.endsWith(".md") ? source : source.replace(/^ *\* ?/gm, "")
  const blocks = text.matchAll(/^```(?:ts|typescript)\n(.*?)^```\n(?:\n?```text\n(.*?)^```\n)?/gms)
  return Array.from(blocks, (match) => ({
    file,
    line: text.slice(0, match.index).split("\n").length,
    code: match[1]!,
    output: match[2],
  }))
}

/** The TypeScript blocks of every page, and of the published source's comments. */
export const allSnippets = (): Array<Snippet> =>
  filesMatching("*.md", ...published.map((name) => `packages/${name}/src`)).flatMap((file) => snippetsOf(file))

/** The TypeScript blocks of every page and of the packages' comments, as they were at a commit. */
export const snippetsAt = (commit: string): Array<Snippet> => {
  const git = (...args: Array<string>) => {
    try {
      return execFileSync("git", args, { cwd: root, encoding: "utf8", stdio: "pipe" })
    } catch (cause) {
      throw new Error(`This test needs commit ${commit}. In a shallow clone, run: git fetch --unshallow`, { cause })
    }
  }
  return git("grep", "-lE", "```(ts|typescript)$", commit, "--", "*.md", "packages/*/src/*")
    .trim()
    .split("\n")
    .flatMap((object) => snippetsOf(object.slice(commit.length + 1), git("show", object)))
}

/** A name for a snippet's file that tells where it came from. */
export const fileNameOf = ({ file, line }: Snippet): string => `${file.replace(/\W/g, "_")}_${line}.ts`
