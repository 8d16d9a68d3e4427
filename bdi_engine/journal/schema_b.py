"""INTERIM: tables that will be moved into `schema.py`."""


class TablesB:
    """Declare each as `name = TableOf(RowClass)`."""
