/** The value below which a share `q` of the values lie, interpolated between neighbours. */
export const quantile = (values: Iterable<number>, q: number): number => {
  const sorted = Float64Array.from(values).sort()
  const rank = (sorted.length - 1) * q
  const below = sorted[Math.floor(rank)]!
  return below + (sorted[Math.ceil(rank)]! - below) * (rank % 1)
}

/** The middle value. */
export const median = (values: Iterable<number>): number => quantile(values, 0.5)

/**
 * The most that a cost per item grows from any size to a larger one, given the costs in order of size. A cost that is
 * not positive was lost in noise, and gives `NaN`.
 */
export const growth = (costs: ReadonlyArray<number>): number =>
  costs.every((cost) => cost > 0)
    ? Math.max(...costs.slice(1).map((cost, index) => cost / Math.min(...costs.slice(0, index + 1))))
    : Number.NaN
