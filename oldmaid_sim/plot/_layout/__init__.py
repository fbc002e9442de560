"""Code that fits a chart's text into the space around its data. All lengths are in points."""
