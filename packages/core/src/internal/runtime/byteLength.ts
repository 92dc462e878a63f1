/** Whether a text is longer than `limit` bytes in UTF-8. A code unit takes one to three, so most need no encoding. */
export const exceeds = (text: string, limit: number): boolean =>
  text.length * 3 > limit && (text.length > limit || new TextEncoder().encode(text).length > limit)
