"""Active learning of Bayesian networks (Pournara & Wernisch 2004)."""
