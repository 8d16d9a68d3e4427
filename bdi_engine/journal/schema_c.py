"""INTERIM: tables that will be moved into `schema.py`."""


class TablesC:
    """Declare each as `name = TableOf(RowClass)`."""
