"""Loads tables: readers turn each format into rows, and a mapping in CSV on the Web (CSVW) turns rows into statements.

Read `loading` first.

    loading      tells tables from RDF among the inputs of a load, and names their sources
    finding      finds the mapping for a file
    table        what every reader returns, and how a header is found
    files        picks the reader for some bytes: delimited, workbooks or records
    databases    the reader for SQL results
    mapping      reads and checks a mapping, with datatypes and templates
    statements   applies a mapping to tables
    drafting     writes a first mapping for a table, for `bdi map`
"""
