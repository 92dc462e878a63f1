/** Two callbacks, of which the later one calls `done` with what each was given. */
export const both = <A, B>(done: (first: A, second: B) => void): [(first: A) => void, (second: B) => void] => {
  const given: [A?, B?] = []
  const check = () => 0 in given && 1 in given && done(given[0] as A, given[1] as B)
  return [(first) => ((given[0] = first), check()), (second) => ((given[1] = second), check())]
}
