/** V8 copies a shorter slice by itself. */
const MIN_SLICE = 13

/**
 * An equal text that holds no other. A slice of a string keeps all of that string alive, so a short key that was cut from
 * a request's body must not be kept as it is. Joining it to another text and cutting again makes V8 copy it.
 */
export const ownText = (text: string): string => (text.length < MIN_SLICE ? text : ` ${text}`.slice(1))
