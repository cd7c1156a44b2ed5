"""The workbooks that a load writes: a template, and an annotated copy."""
