"""Metrics, benchmarks and attacks."""
