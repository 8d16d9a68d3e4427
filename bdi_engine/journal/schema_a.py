"""INTERIM: tables that will be moved into `schema.py`."""


class TablesA:
    """Declare each as `name = TableOf(RowClass)`."""
