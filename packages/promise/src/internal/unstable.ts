/**
 * All that this package takes from Effect which Effect may change in a minor release.
 *
 * @module
 */
export { formatUnsafe as prometheusText } from "effect/observability/PrometheusMetrics"
