"""The lab notebook: measured time series in; posteriors and the next experiment out."""
