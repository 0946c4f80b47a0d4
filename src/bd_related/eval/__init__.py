"""Goldsets, mining, metrics, baselines and reports."""
