"""Removes and restores a store's data.

`forgetting` ends what a source says and keeps its history. `pruning` drops old beliefs. `restoring` loads a backup,
with `rewinding` if its clock ran ahead; backups are written by `record.backup`.

`erasing` takes a source off the disk: read `erase_source` there first. `erasure_scope` finds what must go, with
`lineage` and `erased_terms`. `redaction`, `judgements`, `messages` and `turns` each clean one part of the record.
Anything new that stores a source's values needs a step in `erase_source` too.

Erasing, pruning and restoring all end by writing a new store, through `rewriting`.
"""
