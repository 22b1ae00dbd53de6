"""The studies behind docs/results.md. `python -m pipelines` runs them and writes that page."""
