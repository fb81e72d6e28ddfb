"""One reader per format. Each gives `Cells`, or a `Table` where the format is a matrix."""
