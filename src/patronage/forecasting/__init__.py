"""Fit purchase and spend models to a summary, and forecast every customer from the fit."""
