"""Open files, workbooks, frames and databases as parts that an engine can scan."""
