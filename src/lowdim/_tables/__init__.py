"""Files and objects in, tables out: one reader per format, column roles, and writers."""
